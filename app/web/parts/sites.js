// Lists of lines of code, each with its text. A long list is shown, and its text fetched, a part at a time.

import { post } from "../api.js";
import { action, h, section } from "../dom.js";
import { placeLink, placeName, shortName } from "../route.js";

const PART = 100;

/** `describe(site)` gives a row's `label`, and perhaps something to show `below` it. */
export async function siteList(sites, describe = ({ symbol }) => ({ label: shortName(symbol) })) {
  const list = h("div.sites");
  const more = action("button.more", "", addPart);
  let shown = 0;

  async function addPart() {
    const part = sites.slice(shown, shown + PART);
    const places = part.map(({ path, line }) => ({ path, line }));
    const { lines } = part.length ? await post("lines", places) : {};
    more.before(...part.map((site, index) => row(site, lines[index], describe(site))));
    shown += part.length;
    Object.assign(more, { textContent: `${sites.length - shown} more`, hidden: shown === sites.length });
  }

  list.append(more);
  await addPart();
  return list;
}

export const siteSection = async (title, sites, { open = true, describe } = {}) =>
  sites.length > 0 && section(title, sites.length, open, await siteList(sites, describe));

/** Folded, and fetched only when it is opened. */
export function chain(title, sites, describe) {
  const details = h("details.chain", h("summary", title));
  const show = action("button.more", "Show", async () => show.replaceWith(await siteList(sites, describe)));
  details.addEventListener("toggle", () => show.click(), { once: true });
  details.append(show);
  return details;
}

function row(site, text, { label, below }) {
  const kind = site.kind !== "call" && site.kind;
  const tags = [kind, site.certain === false && "possible"].filter(Boolean).map((tag) => h("span.tag", tag));
  const place = placeName({ path: site.path.includes("/") ? shortName(site.path) : site.path, line: site.line });
  const title = [site.symbol, placeName(site)].filter(Boolean).join("\n");
  const head = h("span.head", { title }, h("span.label", label || place), tags, label && h("small.path", place));
  return h("div.site", placeLink(site, head, h("code", text)), below);
}
