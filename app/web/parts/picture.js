// Mermaid text as a picture. Mermaid is large, so it is fetched from this server only when first needed.

import { h, problem } from "../dom.js";
import { isDark } from "../theme.js";

let library;
let drawn = 0;

async function loadMermaid() {
  const script = new Promise((onload, onerror) =>
    document.head.append(h("script", { src: "/static/mermaid.js", onload, onerror })),
  );
  try {
    const [response] = await Promise.all([fetch("/static/mermaid.json"), script]);
    return await response.json();
  } catch {
    library = null;
    throw new Error("The script that draws diagrams did not load. Is codeken serve still running?");
  }
}

export async function drawSvg(text) {
  const config = await (library ??= loadMermaid());
  const theme = isDark() ? "dark" : "neutral";
  mermaid.initialize({ ...config, theme, startOnLoad: false, suppressErrorRendering: true });
  const { svg } = await mermaid.render(`picture${++drawn}`, text);
  // The server escapes every label, and Mermaid's strict mode sanitises what it returns.
  const picture = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
  picture.setAttribute("aria-label", "Diagram");
  return picture;
}

/** A figure within prose. A click switches between fitting the column and full size. */
export function figure(text) {
  const element = h("figure.picture", { onclick: () => element.classList.toggle("full") });
  const draw = async () => {
    const picture = await drawSvg(text).catch((error) => problem(error, draw));
    if (picture.viewBox) element.style.setProperty("--width", `${picture.viewBox.baseVal.width}px`);
    element.replaceChildren(picture);
  };
  element.addEventListener("redraw", draw);
  element.drawn = draw();
  return element;
}

addEventListener("themechange", () => {
  for (const element of document.querySelectorAll(".picture")) element.dispatchEvent(new Event("redraw"));
});
