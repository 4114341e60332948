// What a file defines, what it uses, and what uses it.

import { get } from "../api.js";
import { arrowKeys, h, section } from "../dom.js";
import { link } from "../route.js";

export async function outline(path) {
  const [{ symbols }, { edges, external }] = await Promise.all([get("symbols", { path }), get("graph", { path })]);
  const once = (items, key) => [...new Map(items.map((item) => [item[key], item])).values()];
  const uses = once(edges.filter((edge) => edge.from === path), "to");
  const users = once(edges.filter((edge) => edge.to === path), "from");
  const sections = [
    ["Symbols", symbols.map((symbol) => symbolRow(symbol, symbols))],
    ["Uses", uses.map((edge) => row(edge.to, null, edge.to))],
    ["Used by", users.map((edge) => row(edge.from, edge.line, edge.from))],
    ["External", once(external, "module").map(({ module, line }) => row(path, line, module))],
  ].filter(([, rows]) => rows.length);
  const body = sections.map(([title, rows]) => section(title, rows.length, true, rows));
  return arrowKeys(h("div", body.length ? body : h("p.note", "No symbols or dependencies.")), "a.row, summary");
}

const row = (path, lines, label) => h("a.row", { href: link("files", { path, lines }), title: label }, label);

function symbolRow({ name, qualified_name, kind, path, start_line, end_line, parent }, symbols) {
  const nested = parent && symbols.some((symbol) => symbol.qualified_name === parent);
  const diagram = { class: "classes", function: "sequence", method: "sequence" }[kind];
  return h(
    nested ? "div.with-action.nested" : "div.with-action",
    h(
      "a.row",
      { href: link("files", { path, lines: `${start_line}-${end_line}` }), title: `${kind} ${qualified_name}` },
      h("span.kind", { "data-kind": kind, "aria-hidden": "true" }, kind[0]),
      name,
    ),
    diagram &&
      h(
        "a.action",
        { href: link("diagrams", { kind: diagram, scope: `${path}:${qualified_name}` }), "aria-label": `Draw ${name}` },
        "Draw",
      ),
  );
}
