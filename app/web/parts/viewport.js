// Shows a picture that can be dragged and zoomed, by pointer or by keyboard.

import { h } from "../dom.js";
import { recall, remember, scrollMemory } from "../memory.js";

const STEP = 1.25;
const SMALLEST_READABLE = 0.7;

export function viewport(svg, address) {
  const { width, height } = svg.viewBox.baseVal;
  const scroller = h("div.scroller", { tabindex: 0, role: "group", "aria-label": "Diagram; + and - zoom" }, svg);
  let scale = 1;
  let dragged = 0;

  const whole = () => Math.min(1.2, (scroller.clientWidth - 48) / width, (scroller.clientHeight - 48) / height);

  function zoom(to, isChosen = true) {
    const ratio = Math.min(4, Math.max(0.05, to)) / scale;
    const [x, y] = [scroller.clientWidth / 2, scroller.clientHeight / 2];
    const [left, top] = [(scroller.scrollLeft + x) * ratio - x, (scroller.scrollTop + y) * ratio - y];
    scale *= ratio;
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px`, maxWidth: "none" });
    scroller.scrollTo(left, top);
    if (isChosen) remember(address, { scale });
  }

  scroller.addEventListener("pointerdown", () => (dragged = 0));
  scroller.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    scroller.scrollBy(-event.movementX, -event.movementY);
  });
  // The end of a drag is not a click on whatever lies under the pointer.
  scroller.addEventListener("click", (event) => dragged > 4 && event.stopPropagation(), true);
  scroller.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(scale * STEP ** -Math.max(-1, Math.min(1, event.deltaY / 40)));
  });
  scroller.addEventListener("keydown", ({ key }) => {
    const to = { "+": scale * STEP, "=": scale * STEP, "-": scale / STEP, 0: whole() }[key];
    if (to) zoom(to);
  });
  const firstLayout = new ResizeObserver(() => {
    if (!scroller.clientWidth) return;
    firstLayout.disconnect();
    zoom(recall(address).scale ?? Math.max(SMALLEST_READABLE, whole()), false);
    if (scrollMemory(scroller).restore(address)) return;
    // A picture that is too large to fit starts at its first box, which may lie far from its corner.
    const boxes = [...svg.querySelectorAll("g.node")].map((box) => box.getBoundingClientRect());
    const [first] = boxes.sort((a, b) => a.top - b.top || a.left - b.left);
    const { left, width: room } = scroller.getBoundingClientRect();
    if (first && first.right > left + room) scroller.scrollTo(first.left - left - room / 2, 0);
  });
  firstLayout.observe(scroller);

  const button = (label, name, to) => h("button", { onclick: () => zoom(to()), "aria-label": name }, label);
  return h(
    "div.viewport",
    scroller,
    h(
      "div.zoom",
      button("−", "Zoom out", () => scale / STEP),
      button("Fit", "Fit the whole diagram", whole),
      button("+", "Zoom in", () => scale * STEP),
    ),
  );
}
