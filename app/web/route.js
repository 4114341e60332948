// The address holds what is on screen, as `#/view?name=value`, so that reload, back and sharing all work.
// `open`, `lines` and `pin` belong to the source pane, which stands beside any view.

import { query } from "./api.js";
import { h } from "./dom.js";

export const CLOSED_PANE = { open: null, lines: null, pin: null };

/** For lines that were chosen in an earlier state of their file. */
export const UNKNOWN_PIN = "none";

export function current(hash = location.hash) {
  const [, view, search] = /^#?\/?([^?]*)\??(.*)$/.exec(hash);
  return { view, parameters: Object.fromEntries(new URLSearchParams(search)) };
}

export const link = (view, parameters = {}) => `#/${view}${query(parameters)}`;

/** Changes some parameters of the current view. With `replace`, going back skips this step. */
export function update(changes, { replace = false } = {}) {
  const { view, parameters } = current();
  location[replace ? "replace" : "assign"](link(view, { ...parameters, ...changes }));
}

/** A place has a `path`, and perhaps a `line`, or a `start_line` and an `end_line`. */
export function placeName({ path, line, start_line = line, end_line = start_line }) {
  if (!start_line) return path;
  return start_line === end_line ? `${path}:${start_line}` : `${path}:${start_line}-${end_line}`;
}

/** `Cart.total` for `com.shop.domain.Cart.total`. A path keeps its last two parts as well. */
export const shortName = (name = "") =>
  (name.includes("/") ? name.split(/(\/)/) : name.split(/(\.|::|\\)/)).slice(-3).join("");

export const placeAddress = ({ path, line, start_line = line, end_line = start_line, pin }) =>
  link("files", { path, lines: start_line ? `${start_line}-${end_line}` : null, pin });

/** A click opens the lines in the source pane; in a new tab, the same link opens the Files view. */
export const placeLink = (place, ...content) =>
  h("a.place", { href: placeAddress(place) }, content.length ? content : placeName(place));
