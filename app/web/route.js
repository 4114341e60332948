// The address holds what is on screen, as `#/view?name=value`, so that reload, back and sharing all work.
// `open` and `lines` belong to the source pane, which stands beside any view.

import { query } from "./api.js";
import { h } from "./dom.js";

export function current() {
  const [, view, search] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash);
  return { view, parameters: Object.fromEntries(new URLSearchParams(search)) };
}

export const link = (view, parameters = {}) => `#/${view}${query(parameters)}`;

/** Changes some parameters of the current view. With `replace`, going back skips this step. */
export function update(changes, { replace = false } = {}) {
  const { view, parameters } = current();
  location[replace ? "replace" : "assign"](link(view, { ...parameters, ...changes }));
}

export function placeName({ path, start_line, end_line = start_line }) {
  if (!start_line) return path;
  return start_line === end_line ? `${path}:${start_line}` : `${path}:${start_line}-${end_line}`;
}

/** A click opens the lines in the source pane; in a new tab, the same link opens the Files view. */
export function placeLink(place, ...content) {
  const lines = place.start_line && `${place.start_line}-${place.end_line ?? place.start_line}`;
  const href = link("files", { path: place.path, lines });
  return h("a.place", { href }, content.length ? content : placeName(place));
}
