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

/**
 * A function that fills `element` from async work, and then calls `done`.
 * It shows a failure with a way to try again, and drops a result that was overtaken.
 */
export function loader(element) {
  let latest = 0;
  return async function load(work, done) {
    const mine = ++latest;
    element.setAttribute("aria-busy", "true");
    const { content, error } = await work().then(
      (content) => ({ content }),
      (error) => ({ error }),
    );
    if (mine !== latest) return;
    element.removeAttribute("aria-busy");
    fill(element, error ? problem(error, () => load(work, done)) : content);
    if (!error) done?.();
  };
}

export const problem = (error, retry) =>
  h(
    "p.problem",
    { role: "alert" },
    error.message,
    retry && h("button", { type: "button", onclick: retry }, "Try again"),
  );

/** A button that does async work. A failure appears after `where`, or after the button. */
export function action(selector, label, work, where) {
  const button = h(selector, { type: "button", onclick: run }, label);
  let failure;
  async function run() {
    failure?.remove();
    button.disabled = true;
    await work().catch((error) => (where?.() ?? button).after((failure = problem(error, run))));
    button.disabled = false;
  }
  return button;
}

/** Links that choose between the forms of one view. `choices` maps each label to its address. */
export const segments = (label, choices, chosen) =>
  h(
    "nav.segments",
    { "aria-label": label },
    Object.entries(choices).map(([name, href]) => h("a", { href, "aria-current": name === chosen && "page" }, name)),
  );

export const notes = (sentences) => sentences.map((sentence) => h("p.note", sentence));

/** HTML that the server rendered, in which all that came from the code or a model is already text. */
export const rendered = (html) => [...new DOMParser().parseFromString(html, "text/html").body.childNodes];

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
