// Search as you type: for the best passages, or for every line that matches.

import { get } from "../api.js";
import { action, arrowKeys, counted, h, loader, notes } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { codeLine } from "../parts/source.js";
import { highlighted, literal, wordsPattern } from "../parts/words.js";
import { placeAddress, placeLink, update } from "../route.js";

const PREVIEW_LINES = 7;
const MATCHES_PER_PAGE = 200;
const MODES = {
  auto: "Words and meaning",
  lexical: "Words only",
  vector: "Meaning only",
  exact: "Exact text",
  regex: "Regular expression",
};

export function searchView() {
  const results = h("div.results");
  const load = loader(results);
  const anyCase = h("label", h("input", { name: "anycase", type: "checkbox" }), "Any case");
  const form = h(
    "form.controls",
    { role: "search", oninput: soon, onsubmit: (event) => (event.preventDefault(), search()) },
    h("input.grow", {
      name: "q",
      type: "search",
      placeholder: "A name, or what the code does",
      "aria-label": "Search",
      "data-first": true,
      autocomplete: "off",
    }),
    h("input", { name: "file", placeholder: "In file or folder", "aria-label": "In file or folder" }),
    h(
      "select",
      { name: "mode", "aria-label": "Mode" },
      Object.entries(MODES).map(([value, label]) => h("option", { value }, label)),
    ),
    anyCase,
    h("button", { hidden: true }),
  );
  const element = arrowKeys(h("section.search.listing", h("div.page", form, results)), "[name=q], .hit a");
  const place = scrollMemory(element);
  let timer;

  function soon(event) {
    clearTimeout(timer);
    // A half-typed folder would only be an error.
    if (event.target.name !== "file" || !event.target.value) timer = setTimeout(search, 200);
  }

  function search() {
    clearTimeout(timer);
    if (!element.hidden) update({ anycase: null, ...Object.fromEntries(new FormData(form)) }, { replace: true });
  }

  function show({ q = "", file = "", mode = "auto", anycase }, address) {
    for (const [name, value] of Object.entries({ q, file, mode })) {
      if (form.elements[name] !== document.activeElement) form.elements[name].value = value;
    }
    const isExhaustive = mode === "exact" || mode === "regex";
    form.elements.anycase.checked = Boolean(anycase);
    anyCase.hidden = !isExhaustive;
    place.leave();
    async function find() {
      if (!q.trim()) return h("p.note", "↓ and ↑ move through the results.");
      if (!isExhaustive) return bestPassages(q, file, mode);
      return everyLine({ pattern: q, file, regex: mode === "regex", ignore_case: Boolean(anycase) });
    }
    load(find, () => place.restore(address));
  }

  return { element, show };
}

async function bestPassages(query, file, mode) {
  const found = (await get("search", { query, file, mode, k: 20 })).results;
  const summary = found.length ? `The best ${counted(found.length, "result")}` : "Nothing matches. Try other words.";
  return [h("p.note", { role: "status" }, summary), found.map((hit) => passage(hit, wordsPattern(query)))];
}

function passage(hit, pattern) {
  const lines = hit.text.split("\n");
  const matches = lines.map((line) => new Set(line.toLowerCase().match(pattern)).size);
  // The opening line says what it is; the rest shows where it matches best.
  const best = matches.indexOf(matches.reduce((most, count) => Math.max(most, count)));
  const from = best < PREVIEW_LINES ? 1 : Math.min(best - 2, lines.length - PREVIEW_LINES + 1);
  const row = (index) => codeLine(hit.start_line + index, highlighted(lines[index], pattern));
  const rest = lines.slice(from, from + PREVIEW_LINES - 1).map((_, index) => row(from + index));
  const title = placeLink(hit, h("span.path", hit.path), h("small", `lines ${hit.start_line}–${hit.end_line}`));
  return h("article.hit", title, h("div.code", row(0), from > 1 && codeLine("⋮", ""), rest));
}

async function everyLine(search, offset = 0) {
  const { matches, total, files, limits } = await get("grep", { ...search, offset, limit: MATCHES_PER_PAGE });
  // A regular expression is not run here: the browser's dialect differs, and it could not be stopped.
  const pattern = new RegExp(`(${search.regex ? "(?!)" : literal(search.pattern)})`, search.ignore_case ? "giu" : "gu");
  const row = (match) =>
    h(
      "a",
      { href: placeAddress(match), title: match.symbol },
      codeLine(match.line, highlighted(match.text.trim(), pattern)),
    );
  const group = ([path, own]) => h("article.hit.matches", h("p.path", path), h("div.code", own.map(row)));
  const next = offset + matches.length;
  const more = action("button.more", `${total - next} more`, async () =>
    more.replaceWith(await everyLine(search, next)),
  );
  return h(
    "div",
    !offset && [
      h("p.note", { role: "status" }, `${counted(total, "line")} in ${counted(files, "file")}`),
      notes(limits),
    ],
    [...Map.groupBy(matches, ({ path }) => path)].map(group),
    next < total && more,
  );
}
