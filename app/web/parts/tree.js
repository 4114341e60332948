// The project's files as a tree. A folder's rows are made when it is first opened, so a huge project costs little.

import { arrowKeys, counted, fill, h, section } from "../dom.js";
import { link } from "../route.js";

const MOST_ROWS = 300;

export function fileTree() {
  const left = h("div");
  const list = h("div.rows");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter files",
    "aria-label": "Filter files",
    oninput: draw,
  });
  const element = h("nav.tree", { "aria-label": "Files" }, filter, list, left);
  const unfolded = new Set();
  let paths = [];
  let selected = "";

  const row = (path, label) => h("a.row", { href: link("files", { path }), "data-path": path, title: path }, label);

  function children(prefix, inside) {
    const groups = Map.groupBy(inside, (path) => /^[^/]*\/?/.exec(path.slice(prefix.length))[0]);
    const names = [...groups.keys()];
    const folders = names.filter((name) => name.endsWith("/"));
    return [
      folders.map((name) => folder(prefix + name, name, groups.get(name), folders.length === 1 && !prefix)),
      names.filter((name) => !name.endsWith("/")).map((name) => row(prefix + name, name)),
    ];
  }

  function folder(prefix, name, inside, open) {
    // A folder that holds only another, as in a Java package, shares its row.
    const next = /^[^/]*\//.exec(inside[0].slice(prefix.length))?.[0];
    if (next && inside.every((path) => path.startsWith(prefix + next)))
      return folder(prefix + next, name + next, inside, open);
    const body = h("div.rows");
    const details = h("details", { "data-path": prefix }, h("summary.row", name.slice(0, -1)), body);
    const expand = () => body.firstChild || fill(body, children(prefix, inside));
    details.addEventListener("toggle", () => {
      unfolded[details.open ? "add" : "delete"](prefix);
      expand();
    });
    details.addEventListener("reveal", () => (details.open = Boolean(expand())));
    if (open || unfolded.has(prefix)) details.dispatchEvent(new Event("reveal"));
    return details;
  }

  function draw() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) {
      const found = paths.filter((path) => words.every((word) => path.toLowerCase().includes(word)));
      const rest = found.length > MOST_ROWS ? `, the first ${MOST_ROWS} shown` : "";
      const rows = found.slice(0, MOST_ROWS).map((path) => row(path, path));
      fill(list, rows, h("p.note", counted(found.length, "file") + rest));
    } else {
      fill(list, children("", paths));
    }
    select(selected);
  }

  function select(path = "") {
    selected = path;
    const at = (place) => list.querySelector(`[data-path="${CSS.escape(place)}"]`);
    for (const slash of path.matchAll(/\//g)) at(path.slice(0, slash.index + 1))?.dispatchEvent(new Event("reveal"));
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    at(path)?.setAttribute("aria-current", "page");
    at(path)?.scrollIntoView({ block: "nearest" });
  }

  /** The filter and the open folders stay as they are. */
  function relist({ files, skipped }) {
    paths = files.map((file) => file.path);
    fill(left, skipped.length && skippedList(skipped));
    draw();
  }

  filter.addEventListener("keydown", ({ key }) => key === "Enter" && list.querySelector("a")?.click());
  return { element: arrowKeys(element, "input, .row"), select, list: relist };
}

function skippedList(skipped) {
  const rows = skipped.slice(0, MOST_ROWS).map(({ path, reason }) => h("li", h("span.path", path), h("small", reason)));
  const rest = skipped.length - rows.length;
  return section("Skipped", skipped.length, false, h("ul.skipped", rows), rest && h("p.note", `and ${rest} more`));
}
