// Who uses a definition, what it calls, what a change to it would affect, and who changed it.

import { get } from "../api.js";
import { arrowKeys, counted, fill, h, loader, notes, section, segments } from "../dom.js";
import { scrollMemory } from "../memory.js";
import { chain, siteSection } from "../parts/sites.js";
import { link, placeLink, shortName, update } from "../route.js";

const ANSWERS = { uses, calls, impact, history };
const PROJECT_ANSWERS = { changes, unused };

export function usesView() {
  const [tabs, results] = [h("div"), h("div")];
  const load = loader(results);
  const box = h("input.grow", {
    name: "of",
    type: "search",
    placeholder: "A function, class, file or table",
    "aria-label": "Definition",
    "data-first": true,
  });
  const form = h("form.controls", { onsubmit: submit }, box, h("button.primary", "Show"));
  const element = arrowKeys(h("section.listing", h("div.page", form, tabs, results)), "[name=of], a.place");
  const place = scrollMemory(element);
  let shown;

  function submit(event) {
    event.preventDefault();
    update({ of: box.value.trim(), show: Object.hasOwn(ANSWERS, shown) ? shown : null });
  }

  function show({ of = "", show: wanted }, address, isStale) {
    const answers = { ...ANSWERS, ...PROJECT_ANSWERS };
    shown = Object.hasOwn(answers, wanted) ? wanted : "uses";
    if (!isStale) box.value = of;
    const choices = Object.fromEntries(Object.keys(answers).map((show) => [show, link("uses", { of, show })]));
    fill(tabs, segments("What to show", choices, shown));
    place.leave();
    const hint = async () => h("p.note", "Type a name, or click one in any source view.");
    load(of || shown in PROJECT_ANSWERS ? () => answers[shown](of) : hint, () => place.restore(address));
  }

  return { element, show };
}

async function definitions(name) {
  const { symbols } = await get("symbols", { name });
  const sites = symbols.map(({ path, start_line, qualified_name, kind }) => ({
    path,
    line: start_line,
    symbol: qualified_name,
    kind,
  }));
  return siteSection("Defined", sites, { open: sites.length < 6 });
}

const mentioned = (mentions, open) => siteSection("Other lines that spell the name", mentions, { open });

async function uses(symbol) {
  const { callers, mentions, limits } = await get("callers", { symbol });
  const [defined, used, other] = await Promise.all([
    definitions(symbol),
    siteSection("Uses", callers),
    mentioned(mentions, !callers.length),
  ]);
  return [defined, used || h("p", "No use was found in the code that was analysed."), other, notes(limits)];
}

async function calls(symbol) {
  const { callees, limits } = await get("callees", { symbol });
  const list = await siteSection("Calls", callees, { describe: ({ callee }) => ({ label: shortName(callee) }) });
  return [list || h("p", "No call of the project's own code was found."), notes(limits)];
}

async function impact(symbol) {
  return affectedBy(await get("impact", { symbol }));
}

async function changes() {
  const found = await get("impact", { diff: "HEAD" });
  const changed = found.changed.map(({ path, start_line, name }) => ({ path, line: start_line, symbol: name }));
  const title = h(
    "p",
    `Not yet committed: ${counted(changed.length, "definition")} changed, ${found.removed.length} removed.`,
  );
  return [title, await siteSection("Changed", changed), await affectedBy(found)];
}

async function affectedBy({ affected, entries, tests, mentions, limits }) {
  const way = (site) => (site.via === null ? [] : [affected[site.via], ...way(affected[site.via])]);
  const describe = (site) => ({
    label: `${shortName(site.symbol) || "top level"} → ${shortName(site.uses)}`,
    below: site.via !== null && chain(`${counted(site.depth, "step")} from the change`, way(site)),
  });
  const entryRow = (entry) => h("a.row", { href: link("application", { entry: entry.name }) }, entry.name);
  const totals = [
    counted(affected.length, "place"),
    counted(entries.length, "entry point"),
    counted(tests.length, "test file"),
  ];
  return [
    h("p", { role: "status" }, `Found to depend on it: ${totals.join(", ")}.`),
    notes(limits),
    entries.length && section("Entry points", entries.length, entries.length < 12, entries.map(entryRow)),
    tests.length &&
      section(
        "Tests",
        tests.length,
        tests.length < 12,
        tests.map((path) => h("div.row", placeLink({ path }))),
      ),
    await siteSection("Nearest first", affected, { describe }),
    await mentioned(mentions, !affected.length),
  ];
}

async function history(place) {
  const { commits, limits } = await get("history", { place });
  const row = ({ commit, date, author, subject, body }) =>
    h(
      "article.commit",
      h("strong", subject),
      h("small", `${date.slice(0, 10)} · ${author} · ${commit.slice(0, 10)}`),
      body && h("p", body),
    );
  return [notes(limits), section("Commits", commits.length, true, commits.map(row))];
}

async function unused() {
  const found = await get("unused");
  const sites = found.unused.map(({ path, start_line, name }) => ({ path, line: start_line, symbol: name }));
  const list = await siteSection("No use and no mention", sites);
  return [notes(found.limits), list || h("p", "Every definition that was examined has a use or a mention.")];
}
