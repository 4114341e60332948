// The file tree, one file's text, and its symbols and dependencies.

import { get } from "../api.js";
import { counted, emptyState, h, loader } from "../dom.js";
import { outline } from "../parts/outline.js";
import { sourceText } from "../parts/source.js";
import { fileTree } from "../parts/tree.js";
import { link } from "../route.js";

export function filesView(project) {
  const [side, middle, about] = [h("div.side"), h("div.column"), h("aside.outline", { "aria-label": "Outline" })];
  const [loadSide, loadMiddle, loadAbout] = [side, middle, about].map(loader);
  const element = h("section.files", side, middle, about);
  let tree;
  let listed;
  let source;

  async function showTree(path) {
    const listing = await get("files").catch(() => null);
    const key = JSON.stringify([listing?.files.map((file) => file.path), listing?.skipped]);
    if (key !== listed) await loadSide(async () => (tree = fileTree(listing ?? (await get("files")))).element);
    listed = key;
    tree?.select(path);
  }

  async function show({ path, lines }) {
    element.classList.toggle("has-file", Boolean(path));
    element.classList.remove("shows-outline");
    const sameFile = path && source?.file.path === path && source.lines !== lines;
    if (sameFile && source.mark((source.lines = lines))) return;
    showTree(path);
    source = null;
    if (!path) return loadMiddle(async () => summary(project));
    loadAbout(() => outline(path));
    let text;
    const shown = await loadMiddle(async () => [bar((text = await sourceText(path, lines)).file), text.element]);
    if (shown && text) (source = { ...text, lines }).mark(lines);
  }

  const bar = ({ path, language, lines, notice }) =>
    h(
      "div.bar",
      h("a.button.quiet.when-narrow", { href: link("files"), "aria-label": "All files" }, "←"),
      h("h1.path", path),
      h("small", [language, counted(lines, "line"), notice].filter(Boolean).join(" · ")),
      h("button.quiet.when-cramped", { onclick: () => element.classList.toggle("shows-outline") }, "Outline"),
      h("a.button.quiet", { href: link("ask", { file: path }), title: "Ask about this file" }, "Ask"),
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
