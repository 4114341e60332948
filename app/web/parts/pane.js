// The pane in which a citation or a search hit opens, beside the view that it came from.

import { h, loader, problem } from "../dom.js";
import { link, update } from "../route.js";
import { sourceText } from "./source.js";

export function sourcePane(element) {
  const load = loader(element);
  const close = () => update({ open: null, lines: null });
  let opener;

  async function show(path, lines) {
    if (!path) {
      if (!element.hidden) {
        element.hidden = true;
        opener?.focus();
      }
      return;
    }
    opener = element.contains(document.activeElement) ? opener : document.activeElement;
    element.hidden = false;
    let source;
    const shown = await load(async () => [
      h(
        "div.bar",
        h("h2.path", path),
        h("a.button.quiet.leave", { href: link("files", { path, lines }) }, "Open in Files"),
        h("button.quiet", { onclick: close, "aria-label": "Close", title: "Close (Esc)" }, "✕"),
      ),
      await sourceText(path, lines).then((text) => (source = text).element, problem),
    ]);
    if (shown && source) {
      source.mark(lines);
      source.element.focus({ preventScroll: true });
    }
  }

  return { show };
}
