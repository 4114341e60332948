// Search, diagrams, and marking the cited lines.
"use strict";

const root = document.body.dataset.root;
const box = document.querySelector(".search input");
const results = document.querySelector(".search ol");
const MOST_RESULTS = 30;
const dark = matchMedia("(prefers-color-scheme: dark)");
const diagrams = [...document.querySelectorAll(".mermaid-source")].map((shown) => ({ shown, text: shown.textContent }));
let entries = null;
let pictures = 0;

// Browsers refuse fetch() and modules on file://, so whatever is large is a plain script, loaded when needed.
function load(name) {
  return new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: `${root}assets/${name}`, onload }));
  });
}

async function drawDiagrams() {
  if (!window.mermaid) await load("mermaid.js");
  const theme = dark.matches ? "dark" : "neutral";
  mermaid.initialize({ ...window.mermaidSettings, startOnLoad: false, suppressErrorRendering: true, theme });
  for (const diagram of diagrams) {
    const drawn = await mermaid.render(`diagram-${++pictures}`, diagram.text).catch(console.error);
    if (!drawn) continue;
    const figure = Object.assign(document.createElement("figure"), { innerHTML: drawn.svg });
    figure.style.setProperty("--full-width", figure.firstElementChild.style.maxWidth);
    figure.onclick = () => figure.classList.toggle("zoomed");
    diagram.shown.replaceWith(figure);
    diagram.shown = figure;
  }
}

async function loadIndex() {
  await load("search-index.js");
  entries = window.searchIndex.map(([title, detail, href, text]) => ({
    title, detail, href,
    name: title.toLowerCase(),
    everything: `${title} ${detail} ${text}`.toLowerCase(),
  }));
  search();
}

function score(entry, words) {
  let total = 0;
  for (const word of words) {
    if (!entry.everything.includes(word)) return 0;
    if (entry.name === word) total += 10;
    else if (entry.name.split(/[.:/\s]+/).pop() === word) total += 8;
    else if (entry.name.split(/[.:/_\s]+/).includes(word)) total += 5;
    else total += entry.name.includes(word) ? 3 : 1;
  }
  return total;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function row(entry) {
  const link = element("a", entry.title);
  link.href = root + entry.href;
  link.append(element("small", entry.detail));
  return link;
}

function search() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  results.hidden = !entries || !words.length;
  if (results.hidden) return;
  const rows = entries
    .map((entry) => [score(entry, words), entry])
    .filter(([points]) => points)
    .sort(([a], [b]) => b - a)
    .slice(0, MOST_RESULTS)
    .map(([, entry]) => row(entry));
  results.replaceChildren();
  for (const content of rows.length ? rows : [element("span", "Nothing found")]) {
    results.appendChild(document.createElement("li")).append(content);
  }
}

function onKey(event) {
  const stops = [box, ...results.querySelectorAll("a")];
  const position = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && position !== 0) box.focus();
  else if (event.key === "Escape") results.hidden = true;
  else if (event.key === "Enter" && position === 0) stops[1]?.click();
  else if (step && position >= 0) stops[position + step]?.focus();
  else return;
  event.preventDefault();
}

function markCitedLines() {
  const [, first, last] = location.hash.match(/^#L(\d+)(?:-L(\d+))?$/) ?? [];
  document.querySelectorAll(".source li").forEach((line, index) => {
    line.classList.toggle("cited", index + 1 >= first && index + 1 <= (last ?? first));
  });
  document.getElementById(`L${first}`)?.scrollIntoView();
}

// A link's address names only the first line, which works with scripts off. With them on it can name the range.
for (const link of document.querySelectorAll("a[data-last]")) link.href += `-L${link.dataset.last}`;

if (document.activeElement === box) loadIndex();
else box.addEventListener("focus", loadIndex, { once: true });
box.addEventListener("input", search);
document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => { if (event.target !== box) results.hidden = true; });
window.addEventListener("hashchange", markCitedLines);
markCitedLines();
if (diagrams.length) {
  dark.addEventListener("change", drawDiagrams);
  drawDiagrams().then(() => document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView());
}
