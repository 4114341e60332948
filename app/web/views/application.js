// The application's entry points, tables and settings, and the way from an entry point to its data.

import { get } from "../api.js";
import { arrowKeys, counted, emptyState, fill, h, loader, problem, section, segments } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { chain, siteSection } from "../parts/sites.js";
import { link, placeLink, shortName } from "../route.js";

const MOST_ROWS = 500;
const TOPICS = {
  entries: { route: "entries", key: "entries", item: "entry", noun: "entry point", detail: entryDetail },
  tables: { route: "tables", key: "tables", item: "table", noun: "table", detail: tableDetail },
  settings: { route: "config", key: "keys", item: "setting", noun: "setting", detail: settingDetail },
};

export function applicationView() {
  const [tabs, rows, page] = [h("div"), h("div.rows"), h("div.page")];
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: () => list() });
  const side = arrowKeys(h("nav.side", { "aria-label": "Application" }, tabs, filter, rows), "input, a.row");
  const reader = arrowKeys(h("div.reader", page), "a.place");
  const element = h("section.application", side, reader);
  const load = loader(page);
  const place = scrollMemory(reader);
  let listing = {};
  let chosen;

  function list() {
    const { topic, items = [] } = listing;
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = items.filter(({ name, symbol = "" }) =>
      words.every((word) => `${name} ${symbol}`.toLowerCase().includes(word)),
    );
    const row = ({ name }) =>
      h(
        "a.row",
        { href: link("application", { [topic.item]: name }), title: name, "aria-current": name === chosen && "page" },
        name,
      );
    const kinds = Map.groupBy(found.slice(0, MOST_ROWS), ({ kind }) => kind);
    const hadFocus = rows.contains(document.activeElement);
    const rest = found.length > MOST_ROWS && h("p.note", `and ${found.length - MOST_ROWS} more; type to narrow them`);
    fill(
      rows,
      [...kinds].map(([kind, own]) => section(kind, own.length, true, own.map(row))),
      rest,
    );
    rows.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    if (hadFocus) rows.querySelector("[aria-current]")?.focus();
  }

  async function read(topic) {
    if (listing.topic !== topic) {
      const found = await get(topic.route);
      listing = { topic, items: found[topic.key], basis: found };
    }
    list();
    const named = listing.items.filter(({ name }) => name === chosen);
    if (!chosen) return summary(listing);
    const back = h("a.button.quiet.when-narrow", { href: link("application", { show: keyOf(topic) }) }, "← All");
    if (!named.length) return [back, problem(new Error(`This snapshot has no ${topic.noun} ${chosen}.`))];
    const { length: gaps } = listing.basis.unread;
    const caveat = h(
      "a",
      { href: link("application", { show: keyOf(topic) }) },
      `${counted(gaps, "line")} could not be read`,
    );
    return [
      back,
      h("h1.path", chosen),
      await topic.detail(named),
      gaps && h("p.note", "There may be more: ", caveat, "."),
    ];
  }

  function show(parameters, address, isStale) {
    const named = Object.values(TOPICS).find(({ item }) => parameters[item]);
    const topic = named ?? (Object.hasOwn(TOPICS, parameters.show) ? TOPICS[parameters.show] : TOPICS.entries);
    chosen = parameters[topic.item];
    if (listing.topic && topic !== listing.topic) filter.value = "";
    if (isStale) listing = {};
    const choices = Object.fromEntries(Object.keys(TOPICS).map((show) => [show, link("application", { show })]));
    fill(tabs, segments("Topic", choices, keyOf(topic)));
    element.classList.toggle("has-choice", Boolean(chosen));
    place.leave();
    load(
      () => read(topic),
      () => place.restore(address),
    );
  }

  return { element, show };
}

const keyOf = (topic) => Object.keys(TOPICS).find((key) => TOPICS[key] === topic);

const unreadSection = (unread) =>
  siteSection("Could not be read", unread, { open: unread.length < 6, describe: ({ reason }) => ({ label: reason }) });

async function summary({ topic, items, basis: { frameworks, unread, unexamined } }) {
  const files = unexamined.slice(0, MOST_ROWS).map((path) => h("div.row", placeLink({ path })));
  return [
    emptyState(
      `${counted(items.length, topic.noun)} found`,
      h("p.note", frameworks.length ? `Recognised: ${frameworks.join(", ")}.` : "No framework was recognised."),
      h("p.note", "Patterns in codeken.toml can describe a framework of the project's own."),
      topic === TOPICS.tables &&
        items.length &&
        h("a.button", { href: link("diagrams", { kind: "data" }) }, "Draw them"),
    ),
    await unreadSection(unread),
    files.length && section("Not examined", unexamined.length, false, files),
  ];
}

async function entryDetail(entries) {
  const [{ name, symbol, path }] = entries;
  const { steps, tables, templates, unread } = await get("trace", { start: name });
  const tableRow = ({ name, access, via, certain }) =>
    h(
      "div.reached",
      h("a", { href: link("application", { table: name }) }, name),
      h("span.tag", access),
      !certain && h("span.tag", "possible"),
      chain(`through ${counted(via.length, "line")}`, via),
    );
  return [
    h(
      "p.found",
      h("a.button", { href: link("diagrams", { kind: "sequence", scope: name }) }, "Draw the sequence"),
      h("a.button", { href: link("uses", { of: symbol ? `${path}:${symbol}` : path, show: "history" }) }, "History"),
    ),
    await siteSection("Handled by", entries),
    tables.length
      ? section("Tables", tables.length, tables.length < 20, tables.map(tableRow))
      : h("p.note", "No table was found on the way."),
    templates.length &&
      section(
        "Templates",
        templates.length,
        templates.length < 8,
        templates.map((path) => h("div.row", placeLink({ path }))),
      ),
    await traceSection(steps),
    await unreadSection(unread),
  ];
}

/** The handler's own steps, each of which unfolds into those that it leads to. `steps` are in depth-first order. */
function traceSection(steps) {
  const next = new Map([[undefined, []]]);
  const way = [];
  for (const step of steps) {
    while (way.at(-1)?.depth >= step.depth) way.pop();
    next.get(way.at(-1)).push(step);
    next.set(step, []);
    way.push(step);
  }
  const describe = (step) => ({
    label: shortName(step.callee),
    below:
      next.get(step).length && chain(`leads to ${counted(next.get(step).length, "step")}`, next.get(step), describe),
  });
  return siteSection("Trace", next.get(undefined), { describe });
}

const sitesOf = (items, key) => items.flatMap((item) => item[key]);

async function tableDetail(tables) {
  const [{ name, columns }] = tables;
  const column = ({ name, type, primary, references }) =>
    h(
      "tr",
      h("td.path", name),
      h("td", type),
      h(
        "td",
        primary && h("span.tag", "key"),
        references && h("a", { href: link("application", { table: references }) }, `→ ${references}`),
      ),
    );
  return [
    h(
      "p.found",
      h("a.button", { href: link("uses", { of: name, show: "impact" }) }, "Impact"),
      h("a.button", { href: link("diagrams", { kind: "data", scope: name }) }, "Draw"),
    ),
    columns.length &&
      section("Columns", columns.length, columns.length < 25, h("div.table", h("table", columns.map(column)))),
    (await siteSection("Defined", sitesOf(tables, "defined"))) || h("p.note", "No definition was found."),
    (await siteSection("Written", sitesOf(tables, "writers"))) || h("p.note", "No writer was found."),
    (await siteSection("Read", sitesOf(tables, "readers"))) || h("p.note", "No reader was found."),
  ];
}

async function settingDetail(settings) {
  return [
    (await siteSection("Set", sitesOf(settings, "defined"))) || h("p.note", "No line that sets it was found."),
    (await siteSection("Read", sitesOf(settings, "readers"))) || h("p.note", "No reader was found."),
  ];
}
