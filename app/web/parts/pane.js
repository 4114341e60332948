// The pane in which a citation or a search hit opens, beside the view that it came from.

import { fill, h, loader } from "../dom.js";
import { CLOSED_PANE, link, update } from "../route.js";
import { sourceText } from "./source.js";

export function sourcePane(element) {
  const [bar, body] = [h("div.bar"), h("div.column")];
  const load = loader(body);
  const close = h(
    "button.quiet",
    { onclick: () => update(CLOSED_PANE), "aria-label": "Close", title: "Close (Esc)" },
    "✕",
  );
  const go = ({ lines, pin }, replace) => update({ lines, pin }, { replace });
  let shown = {};
  let source;
  let opener;
  let isStale = false;
  fill(element, bar, body);

  async function show(place) {
    const [before, wasStale, { path, lines, pin }] = [shown, isStale, place];
    [shown, isStale] = [place, false];
    element.hidden = !path;
    if (!path) return before.path && opener?.focus();

    // Only opening other lines moves the focus. It must not leave a field in which someone is typing.
    const isNew = path !== before.path || lines !== before.lines;
    if (!isNew && !wasStale && pin === before.pin) return;
    if (isNew && !element.contains(document.activeElement)) opener = document.activeElement;
    const leave = h("a.button.quiet.leave", { href: link("files", place) }, "Open in Files");
    fill(bar, h("h2.path", path), leave, close);
    const takeFocus = () =>
      isNew && !document.activeElement.matches("input, textarea") && source.element.focus({ preventScroll: true });
    if (path === before.path && !wasStale && (await source?.move(place).catch(() => false))) return takeFocus();

    const scrolled = isNew ? 0 : (source?.element.scrollTop ?? 0);
    let text;
    source = null;
    load(
      async () => (text = await sourceText(place, go)).parts,
      () => {
        source = text;
        source.element.scrollTop = scrolled;
        source.reveal();
        takeFocus();
      },
    );
  }

  return { show, expire: () => (isStale = true) };
}
