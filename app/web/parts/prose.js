// Markdown as the server rendered it, in which raw HTML is already text and only vetted links remain.

import { h } from "../dom.js";
import { figure } from "./picture.js";

export function prose({ html, diagrams, outdated, pins }) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  const stubs = [...body.querySelectorAll("figure")];
  for (const stub of stubs) stub.replaceChildren();
  const element = h("div.prose", [...body.childNodes]);
  for (const [index, stub] of stubs.entries()) stub.replaceWith(figure(diagrams[index]));
  for (const anchor of element.querySelectorAll("a")) {
    const href = anchor.getAttribute("href");
    if (pins[href]) anchor.setAttribute("href", `${href}&pin=${pins[href]}`);
    if (anchor.classList.toggle("outdated", href in outdated)) anchor.title = outdated[href];
  }
  for (const table of element.querySelectorAll("table")) {
    const frame = h("div.table");
    table.replaceWith(frame);
    frame.append(table);
  }
  return element;
}
