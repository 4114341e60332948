// Builds elements. A string always becomes a text node, so nothing from the code or a model is ever parsed as markup.

/** `h("a.chip", {href, onclick}, "text", child)`. The attributes are optional, and a false child is skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** A function that fills `element` from async work. It shows a failure, and drops a result that was overtaken. */
export function loader(element) {
  let latest = 0;
  return async (work) => {
    const mine = ++latest;
    element.setAttribute("aria-busy", "true");
    const content = await work().catch(problem);
    if (mine !== latest) return false;
    element.removeAttribute("aria-busy");
    fill(element, content);
    return true;
  };
}

export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

export const emptyState = (title, ...body) => h("div.empty", h("h1", title), body);

export const counted = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const section = (title, count, open, ...body) =>
  h("details.section", { open }, h("summary", title, h("span.count", count.toLocaleString("en"))), body);

export function copyButton(label, text) {
  const button = h("button.quiet", { type: "button", onclick: copy }, label);
  async function copy() {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1200);
  }
  // A page that is served over plain HTTP from another machine has no clipboard.
  return navigator.clipboard && button;
}

/** Up and down move between the visible `selector` elements inside `container`. */
export function arrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches(selector)) return;
    const stops = [...container.querySelectorAll(selector)].filter((stop) => stop.checkVisibility());
    stops[stops.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  });
  return container;
}
