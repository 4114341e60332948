// Starts the page: the header, the keys, and the view that the address names.
// A view is a function from the project to `{element, show(parameters)}`. It is made once, so it keeps its state.

import { get, query } from "./api.js";
import { fill, h, problem } from "./dom.js";
import { sourcePane } from "./parts/pane.js";
import { current, link, update } from "./route.js";
import { toggleTheme } from "./theme.js";
import { askView } from "./views/ask.js";
import { diagramsView } from "./views/diagrams.js";
import { filesView } from "./views/files.js";
import { conversionView, docsView } from "./views/reports.js";
import { searchView } from "./views/search.js";

const views = [
  { name: "ask", title: "Ask", make: askView },
  { name: "search", title: "Search", make: searchView },
  { name: "files", title: "Files", make: filesView },
  { name: "diagrams", title: "Diagrams", make: diagramsView },
  { name: "docs", title: "Docs", make: docsView },
  { name: "conversion", title: "Conversion", make: conversionView },
];
const main = document.querySelector("main");
const pane = sourcePane(document.querySelector("#source"));
let active;

function show(project) {
  const { view: name, parameters } = current();
  const view = views.find((candidate) => candidate.name === name);
  if (!view) return location.replace(link("ask"));

  const { open, lines, ...own } = parameters;
  if (name === "files") own.lines = lines;
  const arrived = view !== active;
  active = view;
  view.made ??= view.make(project);
  if (!view.made.element.isConnected) main.append(view.made.element);
  for (const other of views) {
    other.made?.element.toggleAttribute("hidden", other !== view);
    other.tab.ariaCurrent = other === view ? "page" : null;
  }
  // A tab leads back to where its view was left.
  const href = link(name, own);
  if (arrived || href !== view.tab.getAttribute("href")) view.made.show(own);
  view.tab.setAttribute("href", href);
  if (arrived) view.made.element.querySelector("[data-first]")?.focus();
  document.title = `${view.title} · ${project.name} · codeken`;
  pane.show(open, lines);
}

function openBeside(event) {
  const anchor = event.target.closest("a[href^='#/files?']");
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (!anchor || !plain || active.name === "files" || anchor.matches(".leave")) return;
  event.preventDefault();
  const place = new URLSearchParams(anchor.hash.slice("#/files".length));
  update({ open: place.get("path"), lines: place.get("lines") });
}

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("input, textarea, select");
  if (event.key === "Escape") {
    if (current().parameters.open) update({ open: null, lines: null });
    else if (typing) event.target.blur();
  } else if (!typing && (event.key === "/" || views[event.key - 1])) {
    const view = views[event.key === "/" ? 1 : event.key - 1];
    event.preventDefault();
    view.tab.click();
    view.made?.element.querySelector("[data-first]")?.focus();
  }
}

function offerSnapshots({ snapshots, target, rev }) {
  const select = document.querySelector("#snapshot");
  const option = (each) =>
    h(
      "option",
      { value: query({ target: each.target, rev: each.rev }), selected: each.target === target && each.rev === rev },
      `${each.target ? "target" : "source"}${each.rev ? ` at ${each.rev}` : ""}`,
    );
  fill(select, snapshots.map(option)).hidden = snapshots.length < 2;
  select.addEventListener("change", () => location.assign(`/${select.value}${link(active.name)}`));
}

for (const [index, view] of views.entries()) {
  view.tab = h("a", { href: link(view.name), title: `Key: ${index + 1}`, "aria-keyshortcuts": index + 1 }, view.title);
  document.querySelector("header nav").append(view.tab);
}
document.querySelector("#theme").addEventListener("click", toggleTheme);
try {
  const project = await get("project");
  document.querySelector("#project").textContent = project.name;
  offerSnapshots(project);
  fill(main);
  addEventListener("hashchange", () => show(project));
  addEventListener("click", openBeside);
  addEventListener("keydown", shortcut);
  show(project);
} catch (error) {
  fill(main, problem(error));
}
