// Where a migration is reviewed. It opens on what failed, differs or never ran.

import { get } from "../api.js";
import { action, counted, emptyState, h, loader, rendered } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { link, UNKNOWN_PIN, update } from "../route.js";
import { pagesView } from "./docs.js";

const SETTLED = ["matched", "converted", "omitted"];

export function conversionView() {
  const page = h("div.page.review");
  const reader = h("div.reader", { tabindex: 0 }, page);
  const load = loader(page);
  const place = scrollMemory(reader);
  // A folder that the first release wrote has only its report's pages.
  const pages = pagesView(
    "conversion",
    emptyState(
      "No conversion yet",
      h("p", "A conversion accounts for every function, and its report appears here."),
      h("pre", "codeken convert --to python -o converted"),
    ),
  );
  pages.element.hidden = true;

  async function read(parameters, address) {
    const { status, file } = parameters;
    const first = await get("reports/conversion/review", { status, file });
    reader.hidden = !first.summary;
    pages.element.hidden = !reader.hidden;
    if (reader.hidden) return pages.show(parameters, address);
    const needing = sum(Object.entries(first.counts).filter(([name]) => !SETTLED.includes(name)));
    if (!status && !needing) return read({ ...parameters, status: "all" }, address);
    return [
      rendered(first.summary),
      changedFiles(first),
      filters(first.counts, needing, status, file),
      units(first, { status, file }),
    ];
  }

  function show(parameters, address) {
    place.leave();
    load(
      () => read(parameters, address),
      () => place.restore(address),
    );
  }

  return { element: h("section.conversion", reader, pages.element), show };
}

const sum = (entries) => entries.reduce((total, [, count]) => total + count, 0);

const changedFiles = ({ changed }) =>
  changed.length &&
  h(
    "p.remark",
    { role: "status" },
    `This report is older than ${counted(changed.length, "file")}: ${changed.slice(0, 5).join(", ")}${changed.length > 5 ? ", …" : "."}`,
  );

function filters(counts, needing, chosen, file) {
  const choice = (status, label, count) =>
    h(
      "a",
      { href: link("conversion", { status, file }), "aria-current": status === chosen && "page" },
      `${label} ${count}`,
    );
  return h(
    "nav.filters",
    { "aria-label": "Status" },
    needing && choice(undefined, "needs attention", needing),
    Object.entries(counts).map(([status, count]) => choice(status, status, count)),
    choice("all", "all", sum(Object.entries(counts))),
    h("input", {
      value: file,
      placeholder: "In file",
      "aria-label": "In file",
      onchange: ({ target }) => update({ file: target.value }),
    }),
  );
}

function units({ units: html, next, total, changed }, chosen) {
  const element = h("div", total ? rendered(html) : h("p.note", "No unit has this status."));
  for (const heading of element.querySelectorAll("[data-path]")) {
    const { path, lines } = heading.dataset;
    const pin = changed.includes(path) ? UNKNOWN_PIN : null;
    heading.replaceChildren(h("a", { href: link("files", { path, lines, pin }) }, path));
  }
  if (next) {
    const fetchMore = async () =>
      more.replaceWith(units(await get("reports/conversion/review", { ...chosen, offset: next }), chosen));
    const more = action("button.more", `${total - next} more`, fetchMore);
    element.append(more);
  }
  return element;
}
