// The file tree, one file's text, and its symbols and dependencies.

import { get } from "../api.js";
import { counted, emptyState, h, loader } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { outline } from "../parts/outline.js";
import { sourceText } from "../parts/source.js";
import { fileTree } from "../parts/tree.js";
import { link, update } from "../route.js";

export function filesView(project) {
  const [side, middle, about] = [h("div.side"), h("div.column"), h("aside.outline", { "aria-label": "Outline" })];
  const [loadSide, loadMiddle, loadAbout] = [side, middle, about].map(loader);
  const element = h("section.files", side, middle, about);
  const tree = fileTree();
  const go = ({ lines, pin }, replace) => update({ lines, pin }, { replace });
  let source;
  let memory;

  async function showTree(path, isStale) {
    if (!tree.element.isConnected) {
      const list = async () => (tree.list(await get("files")), tree.element);
      return loadSide(list, () => tree.select(path));
    }
    // The tree stays in place, so that its filter keeps the focus. The banner reports a server that has gone.
    if (isStale) await get("files").then(tree.list, () => {});
    tree.select(path);
  }

  async function show(place, address, isStale) {
    const { path } = place;
    element.classList.toggle("has-file", Boolean(path));
    element.classList.remove("shows-outline");
    memory?.leave();
    const isSameText = path && source?.file.path === path && !isStale;
    if (isSameText && (await source.move(place).catch(() => false))) return memory.resume(address);
    showTree(path, isStale);
    source = null;
    if (!path) return loadMiddle(async () => summary(project));
    loadAbout(() => outline(path));
    let text;
    loadMiddle(
      async () => [bar((text = await sourceText(place, go)).file), text.parts],
      () => {
        source = text;
        memory = scrollMemory(source.element);
        if (!memory.restore(address) || isStale || !place.pin) source.reveal();
      },
    );
  }

  const bar = ({ path, language, lines, notice }) =>
    h(
      "div.bar",
      h("a.button.quiet.when-narrow", { href: link("files"), "aria-label": "All files" }, "←"),
      h("h1.path", path),
      h("small", [language, counted(lines, "line"), notice].filter(Boolean).join(" · ")),
      h("button.quiet.when-cramped", { onclick: () => element.classList.toggle("shows-outline") }, "Outline"),
      h("a.button.quiet", { href: link("ask", { file: path }), title: "Ask about this file" }, "Ask"),
      h("a.button.quiet", { href: link("uses", { of: path, show: "impact" }), title: "What depends on it" }, "Impact"),
      h("a.button.quiet", { href: link("uses", { of: path, show: "history" }), title: "Who changed it" }, "History"),
      h(
        "a.button.quiet",
        { href: link("diagrams", { kind: "dependencies", scope: path }), title: "Draw its dependencies" },
        "Draw",
      ),
    );

  return { element, show };
}

function summary({ name, files, lines, languages }) {
  const share = ({ language, files, lines: own }) =>
    h(
      "tr",
      h("th", language),
      h("td", h("progress", { value: own / (lines || 1) })),
      h("td.number", counted(files, "file")),
      h("td.number", counted(own, "line")),
    );
  return emptyState(
    name,
    h("p", `${counted(files, "file")}, ${counted(lines, "line")}`),
    h("table.languages", languages.slice(0, 8).map(share)),
  );
}
