// A file's lines, with some of them highlighted. A long file is fetched a part at a time.

import { get } from "../api.js";
import { counted, fill, h, problem } from "../dom.js";

const PART = 2000;

export const codeLine = (number, content) => h("div.line", { "data-line": number }, h("span.text", content));

export async function sourceText(path, lines) {
  const [start] = range(lines);
  const file = await getPart(path, start > PART * 0.75 ? start - PART / 4 : 1);
  const body = h("div.lines", rows(file));
  const element = h("div.code.source", { tabindex: 0, role: "region", "aria-label": `Text of ${file.path}` });
  let [first, last] = [file.start_line, file.end_line];
  let marked = [0, 0];

  const more = (label, extend) =>
    h("button.more", { onclick: () => extend().then(frame, (error) => element.append(problem(error))) }, label);

  async function earlier() {
    const top = body.firstChild;
    const part = await getPart(path, Math.max(1, first - PART), first - 1);
    body.prepend(...rows(part));
    first = part.start_line;
    requestAnimationFrame(() => top.scrollIntoView({ block: "center" }));
  }

  async function later() {
    const part = await getPart(path, last + 1);
    body.append(...rows(part));
    last = part.end_line;
  }

  function frame() {
    const scrolled = element.scrollTop;
    fill(
      element,
      first > 1 && more(`${counted(first - 1, "line")} above`, earlier),
      file.lines ? body : h("p.note", "This file is empty."),
      last < file.lines && more(`${counted(file.lines - last, "line")} below`, later),
    );
    element.scrollTop = scrolled;
    paint();
  }

  function paint() {
    for (const row of body.children) {
      row.classList.toggle("marked", marked[0] <= row.dataset.line && row.dataset.line <= marked[1]);
    }
  }

  /** Highlights and scrolls to `lines`. False if they are not among those fetched. */
  function mark(lines) {
    marked = range(lines);
    paint();
    const row = body.querySelector(".marked");
    if (row) element.scrollTop += row.getBoundingClientRect().top - element.getBoundingClientRect().top - 96;
    return Boolean(row) || !lines;
  }

  frame();
  return { file, element, mark };
}

function range(lines) {
  const [start = 0, end = start] = lines?.match(/\d{1,9}/g)?.map(Number) ?? [];
  return [start, end];
}

const getPart = (path, start_line, end_line = start_line + PART - 1) =>
  get("file", { path, start_line, end_line, styled: true });

const rows = (part) =>
  part.styled.map((runs, index) =>
    codeLine(
      part.start_line + index,
      runs.map(([style, text]) => (style ? h(`span.${style}`, text) : text)),
    ),
  );
