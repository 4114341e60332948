// What `codeken docs` and `codeken convert` last wrote, a page at a time.

import { get } from "../api.js";
import { emptyState, fill, h, loader } from "../dom.js";
import { prose } from "../parts/prose.js";
import { sidebar } from "../parts/sidebar.js";
import { link } from "../route.js";

export const docsView = () =>
  reportView(
    "docs",
    emptyState(
      "No documentation yet",
      h("p", "This writes an overview, a page for each component and a page of risks. It needs no model."),
      h("pre", "codeken docs -o wiki"),
    ),
  );

export const conversionView = () =>
  reportView(
    "conversion",
    emptyState(
      "No conversion yet",
      h("p", "A conversion accounts for every function, and its report appears here."),
      h("pre", "codeken convert --to python -o converted"),
    ),
  );

function reportView(report, whenMissing) {
  const rows = h("div.rows");
  const side = sidebar("Pages", rows);
  const page = h("div.page");
  const reader = h("div.reader", { tabindex: 0, "data-first": true }, page);
  const load = loader(page);

  function list(pages, shown) {
    const row = ({ path, title }) =>
      h("a.row", { href: link(report, { page: path }), title, "aria-current": path === shown && "page" }, title);
    const hadFocus = rows.contains(document.activeElement);
    fill(rows, pages.map(row));
    if (hadFocus) rows.querySelector("[aria-current]")?.focus();
    side.hidden = !pages.length;
  }

  async function read(wanted) {
    const { pages } = await get(`reports/${report}`);
    const path = wanted ?? pages[0]?.path;
    list(pages, path);
    return pages.length ? prose(await get(`reports/${report}/page`, { path })) : whenMissing;
  }

  async function show({ page: wanted, at }) {
    if (!(await load(() => read(wanted)))) return;
    reader.scrollTo(0, 0);
    if (at) page.querySelector(`[id="${CSS.escape(at)}"]`)?.scrollIntoView();
  }

  return { element: h(`section.report.${report}`, side, reader), show };
}
