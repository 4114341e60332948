// What `codeken docs` last wrote, a page at a time.

import { get } from "../api.js";
import { counted, emptyState, fill, h, loader } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { prose } from "../parts/prose.js";
import { sidebar } from "../parts/sidebar.js";
import { highlighted, wordsPattern } from "../parts/words.js";
import { link, update } from "../route.js";

export const docsView = () =>
  pagesView(
    "docs",
    emptyState(
      "No documentation yet",
      h("p", "This writes an overview, a page for each component and a page of risks. It needs no model."),
      h("pre", "codeken docs -o wiki"),
    ),
  );

export function pagesView(report, whenMissing) {
  const rows = h("div.rows");
  const box = h("input", {
    type: "search",
    placeholder: "Search the docs",
    "aria-label": "Search the docs",
    oninput: soon,
  });
  const side = sidebar("Pages", rows, report === "docs" && box);
  const page = h("div.page");
  const reader = h("div.reader", { tabindex: 0, "data-first": true }, page);
  const load = loader(page);
  const place = scrollMemory(reader);
  let timer;

  function soon() {
    clearTimeout(timer);
    const search = () => update({ q: box.value }, { replace: page.querySelector(".results") !== null });
    timer = setTimeout(() => box.checkVisibility() && search(), 200);
  }

  function list(pages, shown) {
    const row = ({ path, title }) =>
      h("a.row", { href: link(report, { page: path }), title, "aria-current": path === shown && "page" }, title);
    const hadFocus = rows.contains(document.activeElement);
    fill(rows, pages.map(row));
    if (hadFocus) rows.querySelector("[aria-current]")?.focus();
    side.hidden = !pages.length;
  }

  async function read(wanted, q) {
    const { pages } = await get(`reports/${report}`);
    const path = wanted ?? pages[0]?.path;
    list(pages, path);
    if (!pages.length) return whenMissing;
    if (q.trim()) return matches(q);
    const markup = await get(`reports/${report}/page`, { path });
    const outdated = Object.keys(markup.outdated).length;
    const text = prose(markup);
    // Pictures change the height of the page, so the reader's place can be found only once they are drawn.
    await Promise.all([...text.querySelectorAll("figure")].map((figure) => figure.drawn));
    const warning = `${counted(outdated, "citation")} may no longer hold, and ${outdated > 1 ? "are" : "is"} marked. Run codeken docs again.`;
    return [outdated && h("p.remark", { role: "status" }, warning), text];
  }

  function show({ page: wanted, at, q = "" }, address) {
    if (box !== document.activeElement) box.value = q;
    place.leave();
    load(
      () => read(wanted, q),
      () => place.restore(address) || (at && page.querySelector(`[id="${CSS.escape(at)}"]`)?.scrollIntoView()),
    );
  }

  return { element: h(`section.report.${report}`, side, reader), show };
}

async function matches(query) {
  const { matches, total } = await get("reports/docs/search", { query });
  const pattern = wordsPattern(query, 1);
  const hit = ({ path, title, anchor, heading, text }) =>
    h(
      "article.hit",
      h("a", { href: link("docs", { page: path, at: anchor }) }, title, heading !== title && h("small", heading)),
      h("p", highlighted(text.search(pattern) > 150 ? `…${text.slice(text.search(pattern) - 150)}` : text, pattern)),
    );
  const summary = `${counted(total, "passage")}${total > matches.length ? `, the first ${matches.length} shown` : ""}`;
  return h("div.results", h("p.note", { role: "status" }, summary), matches.map(hit));
}
