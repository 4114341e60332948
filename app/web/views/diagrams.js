// A diagram, and beside it the line of code that proves each arrow.

import { download, get } from "../api.js";
import { action, arrowKeys, copyButton, emptyState, fill, h, loader, section, segments } from "../dom.js";
import { drawSvg } from "../parts/picture.js";
import { viewport } from "../parts/viewport.js";
import { current, link, placeLink, placeName, update } from "../route.js";

const LEGENDS = {
  architecture: "An arrow means “uses”, and a thick one a strong tie. Click a box to look inside.",
  dependencies: "An arrow means “uses”. Orange marks a cycle. Click a box to open it.",
  classes: "A hollow arrow points at the base class, a plain one at what a field holds. Click a class to open it.",
  sequence: "Calls in source order. A dashed one goes to an implementation, or matches by name alone.",
  data: "Tables and their foreign keys. Click a table to see who reads and writes it.",
};

export function diagramsView() {
  const stage = h("div.stage");
  const load = loader(stage);
  const kinds = h("div.kinds", { onclick: changeKind });
  const depth = h("label", "Depth", h("input", { name: "depth", type: "number", min: 1, max: 10 }));
  const form = h(
    "form.controls",
    { onsubmit: submit },
    kinds,
    h("input.grow", { name: "scope", placeholder: "File, folder or symbol", "aria-label": "Scope" }),
    h("input.grow", { name: "about", placeholder: "About: how a request is routed", "aria-label": "About" }),
    depth,
    h("button.primary", "Draw"),
  );
  const element = h("section.diagrams.picture", { onredraw: () => draw() }, form, stage);
  const typed = () => Object.fromEntries(new FormData(form));
  let draw;

  function submit(event) {
    event.preventDefault();
    const before = location.hash;
    update(typed());
    if (location.hash === before) draw();
  }

  function changeKind(event) {
    if (!event.target.matches("a") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    update({ ...typed(), kind: current(event.target.hash).parameters.kind });
  }

  function show(parameters, address, isStale) {
    const { scope = "", about = "", depth: levels = 2 } = parameters;
    const kind = Object.hasOwn(LEGENDS, parameters.kind) ? parameters.kind : "architecture";
    if (!isStale || !draw) {
      for (const [name, value] of Object.entries({ scope, about, depth: levels })) form.elements[name].value = value;
    }
    depth.hidden = kind !== "sequence";
    const choices = Object.keys(LEGENDS).map((name) => [name, link("diagrams", { kind: name, scope, about })]);
    fill(kinds, segments("Kind of diagram", Object.fromEntries(choices), kind));
    draw = () =>
      element.hidden ||
      load(() => drawing(kind, { scope, about, depth: levels }, address, stage.getBoundingClientRect()));
    draw();
  }

  return { element, show };
}

async function drawing(kind, options, address, room) {
  const diagram = await get(`diagrams/${kind}`, options);
  const omitted = diagram.omitted.length && h("p.note.omitted", `Left out: ${diagram.omitted.join("; ")}.`);
  if (!diagram.nodes.length) return emptyState(diagram.title, h("p", "Nothing of this kind was found here."), omitted);
  const svg = await bestFitting(diagram.mermaid, room);
  const members = h("div");
  const proofs = diagram.edges.map((edge) => proof(edge, diagram.nodes));
  for (const [node, shape] of boxes(svg, diagram)) makeButton(shape, node.label, () => enter(node, kind, members));
  for (const [index, shapes] of arrows(svg, diagram).entries()) {
    for (const shape of shapes) shape.addEventListener("click", () => (proofs[index].focus(), proofs[index].click()));
    const light = (on) => () => shapes.forEach((shape) => shape.classList.toggle("lit", on));
    for (const [name, on] of Object.entries({ pointerenter: true, pointerleave: false, focus: true, blur: false })) {
      for (const each of [proofs[index], ...shapes]) each.addEventListener(name, light(on));
    }
  }
  const saving = (format) => () => download(`diagrams/${kind}`, { ...options, format }, `${kind}.${format}`);
  const save = (format) => action("button.quiet", format.toUpperCase(), saving(format), () => actions);
  const actions = h("div.actions", save("svg"), save("png"), copyButton("Copy Mermaid", diagram.mermaid));
  const facts = h(
    "aside.proof",
    { "aria-label": "Evidence" },
    h("h1", diagram.title),
    omitted,
    h("p.note", `${LEGENDS[kind]} Click an arrow for its line.`),
    actions,
    members,
    section("Evidence", proofs.length, true, proofs),
  );
  return [viewport(svg, address), arrowKeys(facts, "a.place")];
}

/** Many boxes side by side make a picture too wide to read. Turned to run across, it may fit. */
async function bestFitting(mermaid, room) {
  const fit = ({ viewBox: { baseVal } }) => Math.min((room.width * 0.75) / baseVal.width, room.height / baseVal.height);
  const upright = await drawSvg(mermaid);
  if (fit(upright) > 0.8 || !mermaid.startsWith("flowchart TB")) return upright;
  const across = await drawSvg(mermaid.replace("TB", "LR"));
  return fit(across) > fit(upright) ? across : upright;
}

function boxes(svg, { nodes }) {
  const shapes = [...svg.querySelectorAll("g.node, g[data-et=participant]")];
  const isOf = (shape, { id }) => shape.dataset.id === id || shape.id.includes(`-${id}-`);
  return shapes.map((shape) => [nodes.find((node) => isOf(shape, node)), shape]).filter(([node]) => node);
}

/** The shapes of each arrow, in the order of `edges`: its line, a wider one that is easier to hit, and its words. */
function arrows(svg, { kind, edges }) {
  const lines = [...svg.querySelectorAll(kind === "sequence" ? "[class^=messageLine]" : ".edgePaths > path")];
  const words = kind === "sequence" ? svg.querySelectorAll(".messageText") : [];
  const runs = (from, to) => lines.findIndex(({ id }) => new RegExp(`[-_]${from}(-\\d+_entity-|_)${to}[-_]`).test(id));
  return edges.map(({ from, to, kind: relation }, index) => {
    // Mermaid names a line by its ends, and inheritance and keys are written from the other end.
    const isReversed = (kind === "classes" && relation === "inherit") || runs(from, to) < 0;
    const at = kind === "sequence" ? 0 : isReversed ? runs(to, from) : runs(from, to);
    const [line] = at < 0 ? [] : lines.splice(at, 1);
    if (!line) return [];
    const wide = line.cloneNode();
    for (const name of ["id", "style", "marker-start", "marker-end"]) wide.removeAttribute(name);
    wide.setAttribute("class", "arrow");
    line.after(wide);
    return [line, wide, words[index]].filter(Boolean);
  });
}

function makeButton(shape, label, press) {
  for (const [name, value] of Object.entries({ tabindex: 0, role: "button", "aria-label": label }))
    shape.setAttribute(name, value);
  shape.addEventListener("click", press);
  shape.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  });
}

function enter({ label, files, line, scope }, kind, members) {
  if (kind === "data") return location.assign(link("application", { table: label }));
  if (scope) return update({ scope, about: null });
  if (files.length === 1) return update({ open: files[0], lines: line > 1 ? line : null, pin: null });
  const rows = files.map((path) => placeLink({ path }));
  fill(members, section(label, files.length, true, rows));
  rows[0]?.focus();
}

function proof({ from, to, label, evidence }, nodes) {
  const name = (id) => nodes.find((node) => node.id === id).label;
  const arrow = `${name(from)} → ${name(to)}${label ? `: ${label}` : ""}`;
  return placeLink(
    evidence,
    h("span", arrow),
    h("small.path", placeName({ ...evidence, path: evidence.path.split("/").pop() })),
  );
}
