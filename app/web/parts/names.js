// Makes the names in source lines lead to their definition, their uses, their impact and their history.

import { get } from "../api.js";
import { arrowKeys, fill, h } from "../dom.js";
import { link, placeAddress, placeName } from "../route.js";
import { literal } from "./words.js";

const MOST_MEANINGS = 8;

const menu = arrowKeys(h("div.name-menu", { popover: "auto", role: "dialog", "aria-label": "This name" }), "a");
menu.addEventListener("click", (event) => event.target.closest("a") && menu.hidePopover());
document.body.append(menu);

export async function linkNames(rows, { path, start_line, end_line }) {
  const { names } = await get("names", { path, start_line, end_line });
  for (const row of rows) if (names[row.dataset.line]) linkIn(row.lastChild, names[row.dataset.line]);
}

function linkIn(text, names) {
  const spellings = Object.keys(names).sort((a, b) => b.length - a.length);
  const pattern = new RegExp(
    `(?<![\\p{L}\\p{N}_])(${spellings.map(literal).join("|") || "(?!)"})(?![\\p{L}\\p{N}_])`,
    "giu",
  );
  // COBOL and SQL spell a name in any case. Elsewhere `order` is not the `Order` beside it.
  const inOtherCase = spellings.filter((name) => !text.textContent.includes(name));
  const meaningsOf = (word) =>
    Object.hasOwn(names, word)
      ? names[word]
      : names[inOtherCase.find((name) => name.toLowerCase() === word.toLowerCase())];
  const leaves = [...text.childNodes].map((node) => node.firstChild ?? node);
  for (const leaf of leaves.filter((leaf) => !leaf.parentNode.matches(".comment"))) {
    const parts = leaf.data.split(pattern);
    leaf.replaceWith(
      ...parts.map((part, at) => (at % 2 && meaningsOf(part) ? nameLink(part, meaningsOf(part)) : part)),
    );
  }
}

function nameLink(name, meanings) {
  const anchor = h("a.symbol", { href: placeAddress(meanings[0]), "aria-haspopup": "dialog", onclick: offer }, name);
  function offer(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const rest = meanings.length - MOST_MEANINGS;
    fill(menu, meanings.slice(0, MOST_MEANINGS).map(choices), rest > 0 && h("p.note", `and ${rest} more`));
    menu.showPopover();
    const [word, box] = [anchor.getBoundingClientRect(), menu.getBoundingClientRect()];
    const top = word.bottom + box.height < innerHeight ? word.bottom + 4 : Math.max(0, word.top - box.height - 4);
    Object.assign(menu.style, { top: `${top}px`, left: `${Math.min(word.left, innerWidth - box.width - 8)}px` });
    menu.querySelector("a").focus();
  }
  return anchor;
}

function choices(meaning) {
  const of = meaning.symbol ? `${meaning.path}:${meaning.symbol}` : meaning.path;
  return h(
    "div",
    h("strong.path", meaning.symbol || meaning.path),
    h(
      "small",
      [meaning.kind, meaning.symbol && placeName(meaning), !meaning.certain && "possibly"].filter(Boolean).join(" · "),
    ),
    h(
      "p",
      h("a.button", { href: placeAddress(meaning) }, "Definition"),
      meaning.symbol && h("a.button", { href: link("uses", { of }) }, "Uses"),
      h("a.button", { href: link("uses", { of, show: "impact" }) }, "Impact"),
      h("a.button", { href: link("uses", { of, show: "history" }) }, "History"),
    ),
  );
}
