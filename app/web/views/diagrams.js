// A diagram, and beside it the line of code that proves each arrow.

import { address, get } from "../api.js";
import { arrowKeys, copyButton, emptyState, fill, h, loader, section } from "../dom.js";
import { drawSvg } from "../parts/picture.js";
import { viewport } from "../parts/viewport.js";
import { link, placeLink, placeName, update } from "../route.js";

const LEGENDS = {
  architecture: "An arrow means “uses”, and a thick one a strong tie. Click a box to look inside.",
  dependencies: "An arrow means “uses”. Orange marks a cycle. Click a box to open it.",
  classes: "A hollow arrow points at the base class, a plain one at what a field holds. Click a class to open it.",
  sequence: "Calls in source order. A dashed one goes to an implementation, or matches by name alone.",
};

export function diagramsView() {
  const stage = h("div.stage");
  const load = loader(stage);
  const kinds = h("nav.segments", { "aria-label": "Kind of diagram" });
  const depth = h("label", "Depth", h("input", { name: "depth", type: "number", min: 1, max: 10 }));
  const form = h(
    "form.controls",
    { onsubmit: (event) => (event.preventDefault(), update(Object.fromEntries(new FormData(form)))) },
    kinds,
    h("input.grow", { name: "scope", placeholder: "File, folder or symbol", "aria-label": "Scope" }),
    h("input.grow", { name: "about", placeholder: "About: how a request is routed", "aria-label": "About" }),
    depth,
    h("button.primary", "Draw"),
  );
  const element = h("section.diagrams.picture", { onredraw: () => show(asked) }, form, stage);
  let asked;

  function show(parameters) {
    asked = parameters;
    const { scope = "", about = "", depth: levels = 2 } = parameters;
    const kind = Object.hasOwn(LEGENDS, parameters.kind) ? parameters.kind : "architecture";
    for (const [name, value] of Object.entries({ scope, about, depth: levels })) form.elements[name].value = value;
    depth.hidden = kind !== "sequence";
    const tab = (name) =>
      h("a", { href: link("diagrams", { kind: name, scope, about }), "aria-current": name === kind && "page" }, name);
    fill(kinds, Object.keys(LEGENDS).map(tab));
    load(() => drawing(kind, { scope, about, depth: levels }));
  }

  return { element, show };
}

async function drawing(kind, options) {
  const diagram = await get(`diagrams/${kind}`, options);
  if (!diagram.nodes.length) return emptyState(diagram.title, h("p", "There is nothing of this kind to draw."));
  const svg = await drawSvg(diagram.mermaid);
  const members = h("div");
  for (const shape of svg.querySelectorAll("g.node")) {
    const node = diagram.nodes.find(({ id }) => shape.id.includes(`-${id}-`));
    shape.addEventListener("click", () => enter(node, kind, members));
  }
  const save = (format, ending = format) =>
    h(
      "a.button.quiet",
      { href: address(`diagrams/${kind}`, { ...options, format }), download: `${kind}.${ending}` },
      format.toUpperCase(),
    );
  const facts = h(
    "aside.proof",
    { "aria-label": "Evidence" },
    h("h1", diagram.title),
    h("p.note", LEGENDS[kind]),
    diagram.omitted.length && h("p.note", `Left out: ${diagram.omitted.join("; ")}.`),
    h("div.actions", save("svg"), save("png"), copyButton("Copy Mermaid", diagram.mermaid)),
    members,
    section(
      "Evidence",
      diagram.edges.length,
      true,
      diagram.edges.map((edge) => proof(edge, diagram.nodes)),
    ),
  );
  return [viewport(svg), arrowKeys(facts, "a.place")];
}

function enter({ label, files, line, scope }, kind, members) {
  if (scope) return update({ scope, about: null });
  if (files.length === 1) return update({ open: files[0], lines: kind === "classes" ? line : null });
  fill(
    members,
    section(
      label,
      files.length,
      true,
      files.map((path) => placeLink({ path })),
    ),
  );
}

function proof({ from, to, label, evidence }, nodes) {
  const name = (id) => nodes.find((node) => node.id === id).label;
  const place = { path: evidence.path, start_line: evidence.line };
  const arrow = `${name(from)} → ${name(to)}${label ? `: ${label}` : ""}`;
  return placeLink(place, h("span", arrow), h("small.path", placeName(place)));
}
