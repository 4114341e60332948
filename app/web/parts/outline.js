// What a file defines, what it uses, and what uses it.

import { get } from "../api.js";
import { arrowKeys, h, notes, section } from "../dom.js";
import { link } from "../route.js";

const FOLDED_FROM = 6;

export async function outline(path) {
  const [{ symbols }, { edges, external, limits }] = await Promise.all([
    get("symbols", { path }),
    get("graph", { path }),
  ]);
  const once = (items, key) => [...new Map(items.map((item) => [item[key], item])).values()];
  const uses = once(
    edges.filter((edge) => edge.from === path),
    "to",
  );
  const users = once(
    edges.filter((edge) => edge.to === path),
    "from",
  );
  const links = [
    ["Uses", uses.map((edge) => row(edge.to, null))],
    ["Used by", users.map((edge) => row(edge.from, edge.line))],
    ["External", once(external, "module").map(({ module, line }) => row(path, line, module))],
  ].filter(([, rows]) => rows.length);
  const body = h(
    "div",
    links.map(([title, rows]) => section(title, rows.length, rows.length < FOLDED_FROM, rows)),
    symbols.length
      ? section("Symbols", symbols.length, true, symbolRows(symbols))
      : h("p.note", "No symbols were found."),
    !users.length && [h("p.note", "No file is known to use this one."), notes(limits)],
  );
  return arrowKeys(body, "a.row, summary");
}

function symbolRows(symbols) {
  let outerEnd = 0;
  return symbols.map((symbol) => {
    const nested = symbol.start_line <= outerEnd;
    outerEnd = Math.max(outerEnd, symbol.end_line);
    return symbolRow(symbol, nested);
  });
}

const row = (path, lines, label = path.split("/").slice(-2).join("/")) =>
  h("a.row.tail", { href: link("files", { path, lines }), title: path }, h("bdi", label));

function symbolRow({ name, qualified_name, kind, path, start_line, end_line }, nested) {
  const diagram = { class: "classes", function: "sequence", method: "sequence" }[kind];
  return h(
    nested ? "div.with-action.nested" : "div.with-action",
    h(
      "a.row",
      { href: link("files", { path, lines: `${start_line}-${end_line}` }), title: `${kind} ${qualified_name}` },
      h("span.kind", { "data-kind": kind, "aria-hidden": "true" }, kind[0]),
      name,
    ),
    kind !== "section" && h("a.action", { href: link("uses", { of: `${path}:${qualified_name}` }) }, "Uses"),
    diagram &&
      h(
        "a.action",
        { href: link("diagrams", { kind: diagram, scope: `${path}:${qualified_name}` }), "aria-label": `Draw ${name}` },
        "Draw",
      ),
  );
}
