// A file's lines, with some of them marked. A long file is fetched a part at a time.

import { get } from "../api.js";
import { action, counted, fill, h, problem } from "../dom.js";
import { link } from "../route.js";
import { linkNames } from "./names.js";

const PART = 2000;
const REMARKS = {
  moved: (lines) => `These lines have moved; they were ${lines}.`,
  changed: (lines, found) =>
    `Lines ${lines} have changed since this link was made. ${found ? "What stands in their place is marked." : "They are no longer here."}`,
  unknown: (lines) => `The file may have changed since this link to lines ${lines} was made.`,
};

export const codeLine = (number, content) =>
  h("div.line", { "data-line": number }, h("span.gutter", { "data-number": number }), h("span.text", content));

/**
 * `place` is `{path, lines, pin}`. With a pin the lines are followed to where they are now.
 * `go(place, isCorrection)` puts a place in the address: the lines that were clicked, or these with their pin.
 */
export async function sourceText(place, go) {
  let marked = await follow(place);
  const file = await getPart(place.path, marked.start > PART * 0.75 ? marked.start - PART / 4 : 1);
  const body = h("div.lines", { onclick: pickLines });
  const remark = h("p.remark", { role: "status" });
  const failures = h("div");
  const element = h("div.code.source", { tabindex: 0, role: "region", "aria-label": `Text of ${file.path}` });
  let [first, last] = [file.start_line, file.end_line];

  function add(part, where) {
    const rows = part.styled.map((runs, index) => numberedLine(file.path, part.start_line + index, runs));
    body[where](...rows);
    const name = () =>
      linkNames(rows, part).then(
        () => fill(failures),
        (error) => fill(failures, problem(new Error(`Names are not linked: ${error.message}`), name)),
      );
    if (rows.length) name();
  }

  async function earlier() {
    const top = body.firstChild;
    const part = await getPart(file.path, Math.max(1, first - PART), first - 1);
    add(part, "prepend");
    first = part.start_line;
    frame();
    top.scrollIntoView({ block: "center" });
  }

  async function later() {
    const part = await getPart(file.path, last + 1);
    add(part, "append");
    last = part.end_line;
    frame();
  }

  function frame() {
    const scrolled = element.scrollTop;
    fill(
      element,
      first > 1 && action("button.more", `${counted(first - 1, "line")} above`, earlier),
      file.lines ? body : h("p.note", "This file is empty."),
      last < file.lines && action("button.more", `${counted(file.lines - last, "line")} below`, later),
    );
    element.scrollTop = scrolled;
    paint();
  }

  function paint() {
    for (const row of body.children) {
      row.classList.toggle("marked", marked.start <= row.dataset.line && row.dataset.line <= marked.end);
    }
    fill(remark, marked.remark).hidden = !marked.remark;
  }

  /** A click on a number marks its line, and with Shift the lines up to it. */
  function pickLines(event) {
    const line = Number(event.target.closest("a.gutter")?.dataset.number);
    if (!line || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const other = (event.shiftKey && marked.start) || line;
    go({ lines: `${Math.min(line, other)}-${Math.max(line, other)}`, pin: null });
  }

  /** Brings the marked lines into view, and pins them in the address. */
  function reveal() {
    const [row, view] = [body.querySelector(".marked")?.getBoundingClientRect(), element.getBoundingClientRect()];
    if (row && (row.top < view.top || row.top > view.bottom - 120)) element.scrollTop += row.top - view.top - 96;
    if (marked.pin && !place.pin) go((place = { ...place, pin: marked.pin }), true);
  }

  /** Marks other lines of the same text. False if they are not among those fetched. */
  async function move(to) {
    if (to.lines !== place.lines || to.pin !== place.pin) {
      const found = await follow((place = to));
      if (place !== to) return true;
      marked = found;
      if (marked.start && (marked.start < first || marked.start > last)) return false;
      paint();
      reveal();
    }
    return true;
  }

  add(file, "append");
  frame();
  return { file, element, parts: [remark, failures, element], reveal, move };
}

async function follow({ path, lines, pin }) {
  const [start = 0, end = start] = lines?.match(/\d{1,9}/g)?.map(Number) ?? [];
  if (!start || end < start) return { start: 0, end: 0 };
  const found = await get("follow", { path, start_line: start, end_line: end, pin });
  if (!pin && !found.pin) return { start: 0, end: 0, remark: `The file has no lines ${start}-${end}.` };
  const remark = REMARKS[found.state]?.(`${start}-${end}`, found.span);
  return { start: found.span?.start_line ?? 0, end: found.span?.end_line ?? 0, pin: found.pin, remark };
}

const getPart = (path, start_line, end_line = start_line + PART - 1) =>
  get("file", { path, start_line, end_line, styled: true, exact: true });

function numberedLine(path, number, runs) {
  const href = link("files", { path, lines: `${number}-${number}` });
  return h(
    "div.line",
    { "data-line": number },
    h("a.gutter", { href, "data-number": number, tabindex: -1, "aria-label": `Line ${number}` }),
    h(
      "span.text",
      runs.map(([style, text]) => (style ? h(`span.${style}`, text) : text)),
    ),
  );
}
