// Starts the page: the header, the keys, and the view that the address names.
//
// A view is a function from the project to `{element, show(parameters, address, isStale)}`. It is made once, so it
// keeps its state. When a topic that it follows changes, it is shown again: at once, or when the reader comes back.

import { get, notices, query, snapshot } from "./api.js";
import { watch } from "./changes.js";
import { fill, h, problem } from "./dom.js";
import { forget } from "./memory.js";
import { sourcePane } from "./parts/pane.js";
import { CLOSED_PANE, current, link, UNKNOWN_PIN, update } from "./route.js";
import { toggleTheme } from "./theme.js";
import { applicationView } from "./views/application.js";
import { askView } from "./views/ask.js";
import { conversionView } from "./views/conversion.js";
import { diagramsView } from "./views/diagrams.js";
import { docsView } from "./views/docs.js";
import { filesView } from "./views/files.js";
import { searchView } from "./views/search.js";
import { usesView } from "./views/uses.js";

const views = [
  { name: "ask", title: "Ask", make: askView, follows: "threads" },
  { name: "search", title: "Search", make: searchView },
  { name: "files", title: "Files", make: filesView },
  { name: "diagrams", title: "Diagrams", make: diagramsView },
  { name: "docs", title: "Docs", make: docsView, follows: "docs" },
  { name: "conversion", title: "Conversion", make: conversionView, follows: "conversion" },
  { name: "application", title: "Application", make: applicationView },
  { name: "uses", title: "Uses", make: usesView },
];
const main = document.querySelector("main");
const menu = document.querySelector("#snapshot");
const pane = sourcePane(document.querySelector("#source"));
const project = {};
let active;

function show() {
  const { view: name, parameters } = current();
  const view = views.find((candidate) => candidate.name === name);
  if (!view) return location.replace(link("ask"));

  const { open, lines, pin, ...rest } = parameters;
  const own = name === "files" ? { ...rest, lines, pin } : rest;
  const arrived = view !== active;
  active = view;
  if (arrived || view.isStale) notices.clear();
  view.made ??= view.make(project);
  if (!view.made.element.isConnected) main.append(view.made.element);
  for (const other of views) {
    other.made?.element.toggleAttribute("hidden", other !== view);
    other.tab.ariaCurrent = other === view ? "page" : null;
  }
  // A tab leads back to where its view was left.
  const href = link(name, own);
  if (arrived || view.isStale || href !== view.tab.getAttribute("href")) view.made.show(own, href, view.isStale);
  view.isStale = false;
  view.tab.setAttribute("href", href);
  if (arrived) {
    view.tab.scrollIntoView({ inline: "nearest" });
    view.made.element.querySelector("[data-first]")?.focus();
  }
  document.title = `${view.title} · ${project.name} · codeken`;
  pane.show(name === "files" ? {} : { path: open, lines, pin });
}

async function followChanges(topics) {
  const codeChanged = topics.includes("code");
  for (const view of views) view.isStale ||= codeChanged || topics.includes(view.follows);
  if (codeChanged) pane.expire();
  // Lines that have no pin yet were chosen a moment ago, in the code as it was.
  const { lines, pin } = current().parameters;
  if (codeChanged && lines && !pin) update({ pin: UNKNOWN_PIN }, { replace: true });
  if (codeChanged || topics.includes("snapshots")) await readProject().catch(() => {}); // the next poll reports it
  if (active) show();
}

async function readProject() {
  Object.assign(project, await get("project"));
  document.querySelector("#project").textContent = project.name;
  const since = new Date().toLocaleTimeString([], { timeStyle: "short" });
  document.querySelector("#state").textContent = project.rev
    ? `commit ${project.rev.slice(0, 8)}`
    : `working tree, read ${since}`;
  offerSnapshots(project.snapshots, (each) => each.target === project.target && each.commit === project.rev);
}

function offerSnapshots(snapshots, isShown) {
  const option = (each) =>
    h(
      "option",
      { value: query({ target: each.target, rev: each.rev }), selected: isShown(each) },
      `${each.target ? "target" : "source"}${each.rev ? ` at ${each.rev}` : ""}`,
    );
  const missing = !snapshots.some(isShown) && h("option", { selected: true, disabled: true }, "not indexed");
  fill(menu, missing, snapshots.map(option)).hidden = !missing && snapshots.length < 2 && !snapshots[0].rev;
}

function followLink(event) {
  const anchor = event.target.closest("a[href^='#/']");
  if (!anchor || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // A link starts at the top. Only back, reload and the tabs return to the reader's place.
  if (!anchor.closest("header")) forget(anchor.hash);
  if (!anchor.hash.startsWith("#/files?") || active.name === "files" || anchor.matches(".leave, header a")) return;
  event.preventDefault();
  const { path, lines, pin } = current(anchor.hash).parameters;
  update({ open: path, lines, pin });
}

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
  const typing = event.target.matches("input, textarea, select");
  if (event.key === "Escape") {
    if (current().parameters.open) update(CLOSED_PANE);
    else if (typing) event.target.blur();
  } else if (!typing && (event.key === "/" || views[event.key - 1])) {
    const view = views[event.key === "/" ? 1 : event.key - 1];
    event.preventDefault();
    view.tab.click();
    view.made?.element.querySelector("[data-first]")?.focus();
  }
}

async function start() {
  fill(main, h("p.empty.note.waiting", { role: "status" }, "Reading the project. A first index may take a minute."));
  try {
    await readProject();
  } catch (error) {
    const others = (snapshot.rev || snapshot.target) && (await get("project", { rev: "", target: "" }).catch(() => {}));
    if (others) offerSnapshots(others.snapshots, () => false);
    const way = others && h("p.empty", h("a.button", { href: `/${location.hash}` }, "Open the working tree instead"));
    return fill(main, problem(error, start), way);
  }
  await watch(followChanges);
  fill(main);
  addEventListener("hashchange", show);
  addEventListener("click", followLink);
  addEventListener("keydown", shortcut);
  show();
}

for (const [index, view] of views.entries()) {
  view.tab = h("a", { href: link(view.name), title: `Key: ${index + 1}`, "aria-keyshortcuts": index + 1 }, view.title);
  document.querySelector("header nav").append(view.tab);
}
document.querySelector("#theme").addEventListener("click", toggleTheme);
menu.addEventListener("change", () => location.assign(`/${menu.value}${location.hash}`));
start();
