// Search as you type.

import { get } from "../api.js";
import { arrowKeys, counted, h, loader } from "../dom.js";
import { codeLine } from "../parts/source.js";
import { placeLink, update } from "../route.js";

const PREVIEW_LINES = 7;
const MODES = { auto: "Words and meaning", lexical: "Words only", vector: "Meaning only" };

export function searchView() {
  const results = h("div.results");
  const load = loader(results);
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
    h("button", { hidden: true }),
  );
  const element = arrowKeys(h("section.search", h("div.page", form, results)), "[name=q], .hit a");
  let timer;

  function soon(event) {
    clearTimeout(timer);
    // A half-typed folder would only be an error.
    if (event.target.name !== "file" || !event.target.value) timer = setTimeout(search, 200);
  }

  function search() {
    clearTimeout(timer);
    if (!element.hidden) update(Object.fromEntries(new FormData(form)), { replace: true });
  }

  function show({ q = "", file = "", mode = "auto" }) {
    for (const [name, value] of Object.entries({ q, file, mode })) {
      if (form.elements[name] !== document.activeElement) form.elements[name].value = value;
    }
    load(async () => {
      if (!q.trim()) return h("p.note", "Each file's best match comes first. ↓ and ↑ move through the results.");
      const found = (await get("search", { query: q, file, mode, k: 20 })).results;
      const words = q.match(/[\p{L}\p{N}]{3,}/gu) ?? [];
      const pattern = new RegExp(`(${words.join("|") || "(?!)"})`, "giu");
      const summary = found.length ? counted(found.length, "result") : "Nothing matches. Try other words.";
      return [h("p.note", { role: "status" }, summary), found.map((hit) => result(hit, pattern))];
    });
  }

  return { element, show };
}

function result(hit, pattern) {
  const lines = hit.text.split("\n");
  const matches = lines.map((line) => new Set(line.toLowerCase().match(pattern)).size);
  // The opening line says what it is; the rest shows where it matches best.
  const best = matches.indexOf(matches.reduce((most, count) => Math.max(most, count)));
  const from = best < PREVIEW_LINES ? 1 : Math.min(best - 2, lines.length - PREVIEW_LINES + 1);
  const row = (index) => {
    const parts = lines[index].slice(0, 400).split(pattern);
    return codeLine(
      hit.start_line + index,
      parts.map((part, at) => (at % 2 ? h("mark", part) : part)),
    );
  };
  const rest = lines.slice(from, from + PREVIEW_LINES - 1).map((_, index) => row(from + index));
  const title = placeLink(hit, h("span.path", hit.path), h("small", `lines ${hit.start_line}–${hit.end_line}`));
  return h("article.hit", title, h("div.code", row(0), from > 1 && codeLine("⋮", ""), rest));
}
