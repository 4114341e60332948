// Conversations about the code. The server keeps each turn from the moment it is asked, and this view mirrors it.

import { get, send, stream } from "../api.js";
import { action, fill, h, loader, problem } from "../dom.js";
import { recall, remember, scrollMemory } from "../memory.js";
import { sidebar } from "../parts/sidebar.js";
import { turn } from "../parts/turn.js";
import { welcome } from "../parts/welcome.js";
import { current, link, update } from "../route.js";

const DELETED = "This conversation was deleted. Asking starts it again.";

const threadPath = (name) => `threads/${encodeURIComponent(name)}`;
const newName = () => crypto.getRandomValues(new Uint32Array(2)).reduce((name, part) => name + part.toString(36), "");

export function askView(project) {
  const [turns, trouble] = [h("div.turns"), h("div.turns")];
  const scroller = h("div.conversation", turns, trouble);
  const threads = h("div.rows");
  const scope = h("div.scope");
  const box = h("textarea", {
    rows: 1,
    placeholder: `Ask about ${project.name}`,
    "aria-label": "Question",
    "data-first": true,
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    },
  });
  const form = h("form.composer", { onsubmit: submit }, scope, h("div.field", box, h("button.primary", "Ask")));
  const loadThreads = loader(threads);
  const side = sidebar("Conversations", threads, h("a.button", { href: link("ask") }, "New conversation"));
  const place = scrollMemory(scroller);
  /** The turns of the open thread, by id. */
  let shown = new Map();
  /** Turns that were asked here and that the server may not list: they are streaming in, or never reached it. */
  const own = new Set();
  let thread = null;
  let file;
  let listed;
  let welcomed;
  let reading = 0;
  // A question that never reached the server comes back after a reload.
  box.value = recall("unsent").question ?? "";

  function submit(event) {
    event.preventDefault();
    const question = box.value.trim();
    box.value = "";
    if (question) ask(question, file);
  }

  async function ask(question, file) {
    const asked = { thread: thread ?? (project.keeps_threads ? newName() : null), id: null, isSending: true };
    const leave = new AbortController();
    const stop = async () =>
      asked.thread ? send("POST", `${threadPath(asked.thread)}/stop`, { turn: asked.id }) : leave.abort();
    const retry = () => {
      if (own.delete(asked)) asked.turn.element.remove();
      ask(question, file);
    };
    asked.turn = turn(question, { stop, retry });
    own.add(asked);
    remember("unsent", { question: "" });
    if (asked.thread !== thread && current().view === "ask")
      update({ thread: (thread = asked.thread) }, { replace: true });
    const { element, events } = asked.turn;
    turns.querySelector(".welcome")?.remove();
    turns.append(element);
    element.scrollIntoView();
    try {
      for await (const [name, data] of stream("chat", { question, thread: asked.thread, file }, leave.signal)) {
        if (name === "thread") asked.id = data.turn;
        else events[name]?.(data);
        // Follow the text down only until the question reaches the top, so that reading can begin.
        if (element.offsetTop > scroller.scrollTop) scroller.scrollTop = element.offsetTop;
      }
    } catch (error) {
      events.error({ error: error.message, status: error.name === "AbortError" ? "stopped" : "failed" });
    }
    asked.isSending = false;
    if (asked.id === null) return remember("unsent", { question: element.querySelector(".prose") ? "" : question });
    own.delete(asked);
    if (asked.thread === thread) shown.set(asked.id, asked.turn);
    listThreads();
    readTurns();
  }

  function keptTurn(name, kept, position) {
    const key = kept.id ?? `earlier ${position}`;
    const stop = () => send("POST", `${threadPath(name)}/stop`, { turn: kept.id }).then(readTurns);
    if (!shown.has(key)) shown.set(key, turn(kept.question, { stop, retry: () => ask(kept.question, kept.file) }));
    shown.get(key).show(kept);
    return shown.get(key);
  }

  async function readTurns() {
    const [mine, name] = [++reading, thread];
    const { turns: kept = [], error } = name ? await get(threadPath(name)).catch((error) => ({ error })) : {};
    if (mine !== reading || name !== thread) return;
    const asked = [...own].filter((each) => each.thread === name);
    const isGone = error?.status === 404;
    fill(trouble, error && !isGone && problem(error, readTurns));
    if (error && !isGone) return;
    // A turn may be listed before its own stream has said which it is.
    const isOwn = (each) =>
      asked.some(({ id, isSending }) => (id === null ? isSending && each.status === "pending" : id === each.id));
    const elements = kept.map((each, position) =>
      isOwn(each) ? asked.find(({ id }) => id === each.id)?.turn.element : keptTurn(name, each, position).element,
    );
    const wanted = [...new Set([...elements, ...asked.map((each) => each.turn.element)])].filter(Boolean);
    if (!wanted.length) wanted.push(name ? h("p.note.empty", DELETED) : opening());
    const isInPlace =
      wanted.length === turns.children.length && wanted.every((each, at) => each === turns.children[at]);
    if (!isInPlace) fill(turns, wanted);
  }

  /** It is made again when the code has changed, and not for each word of an answer in another tab. */
  function opening() {
    if (welcomed?.languages !== project.languages)
      welcomed = { ...project, element: welcome(project, (question) => ask(question, file)) };
    return welcomed.element;
  }

  async function forget(name) {
    if (!confirm("Delete this conversation?")) return;
    await send("DELETE", threadPath(name));
    if (name === thread) location.assign(link("ask"));
    else listThreads();
  }

  function threadRow({ name, title, pending }) {
    const remove = action(
      "button.action",
      "Delete",
      () => forget(name),
      () => row,
    );
    remove.ariaLabel = `Delete ${title}`;
    const attributes = { href: link("ask", { thread: name }), title, "aria-current": name === thread && "page" };
    const row = h("div.with-action", h(pending ? "a.row.status" : "a.row", attributes, title), remove);
    return row;
  }

  async function listThreads() {
    const found = await get("threads").catch(() => null);
    // Rows that are replaced lose the focus, and a pending answer changes the threads twice a second.
    if (listed === JSON.stringify([found, thread])) return;
    listed = JSON.stringify([found, thread]);
    loadThreads(async () => {
      const { threads } = found ?? (await get("threads"));
      return threads.length ? threads.map(threadRow) : h("p.note", "None yet.");
    });
  }

  async function show(parameters, address, isStale) {
    file = parameters.file;
    const widen = h(
      "button.quiet",
      { type: "button", onclick: () => update({ file: null }), "aria-label": "Ask about every file" },
      "✕",
    );
    fill(scope, file && ["Only in ", h("span.path", file), widen]);
    const moved = (parameters.thread ?? null) !== thread || !turns.firstChild;
    thread = parameters.thread ?? null;
    listThreads();
    if (moved) {
      place.leave();
      shown = new Map();
      for (const asked of own) if (!asked.thread) own.delete(asked); // nothing is kept on a read-only store
    }
    if (moved || isStale) await readTurns();
    if (moved && !place.restore(address) && thread) turns.lastChild?.scrollIntoView();
    if (moved) box.focus({ preventScroll: true });
  }

  return { element: h("section.ask", side, h("div.column", scroller, form)), show };
}
