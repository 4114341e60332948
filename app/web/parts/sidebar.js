// A titled list beside a view. Where the view is narrow it stands on top, and is folded away.

import { arrowKeys, h } from "../dom.js";

const NARROW = 800;

export function sidebar(title, rows, ...actions) {
  const list = h("details.list", h("summary", title), rows);
  const main = document.querySelector("main");
  const fold = () => (list.open = main.clientWidth > NARROW);
  new ResizeObserver(fold).observe(main);
  rows.addEventListener("click", (event) => event.target.closest("a") && fold());
  return arrowKeys(h("nav.side", { "aria-label": title }, actions, list), "a.row");
}
