// Conversations about the code. Each is a thread that the server keeps.

import { get, remove, stream } from "../api.js";
import { counted, emptyState, fill, h, loader } from "../dom.js";
import { sidebar } from "../parts/sidebar.js";
import { turn } from "../parts/turn.js";
import { current, link, update } from "../route.js";

const KEYS = { Esc: "leave a field or close", "/": "search", "1–6": "views" };

export function askView(project) {
  const turns = h("div.turns");
  const scroller = h("div.conversation", turns);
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
      if (!running) form.requestSubmit();
    },
  });
  const button = h("button.primary", "Ask");
  const form = h("form.composer", { onsubmit: submit }, scope, h("div.field", box, button));
  const loadTurns = loader(turns);
  const loadThreads = loader(threads);
  const side = sidebar("Conversations", threads, h("a.button", { href: link("ask") }, "New conversation"));
  let thread = null;
  let file;
  let running;

  function submit(event) {
    event.preventDefault();
    if (running) running.abort();
    else if (box.value.trim()) ask(box.value.trim());
  }

  async function ask(question) {
    const reply = turn(question);
    box.value = "";
    turns.querySelector(".empty")?.remove();
    turns.append(reply.element);
    reply.element.scrollIntoView();
    running = new AbortController();
    button.textContent = "Stop";
    try {
      for await (const [name, data] of stream("chat", { question, thread, file }, running.signal)) {
        if (name === "thread") remember(data.thread);
        else reply[name]?.(data);
        if (name === "error") box.value ||= question;
        // Follow the text down only until the question reaches the top, so that reading can begin.
        if (reply.element.offsetTop > scroller.scrollTop) scroller.scrollTop = reply.element.offsetTop;
      }
    } catch (error) {
      if (error.name === "AbortError") reply.stop();
      else reply.error({ error: error.message });
      box.value ||= question;
    }
    running = null;
    button.textContent = "Ask";
    listThreads();
  }

  function remember(name) {
    thread = name;
    if (current().view === "ask") update({ thread }, { replace: true });
  }

  async function forget(name) {
    if (!confirm("Delete this conversation?")) return;
    await remove(`threads/${encodeURIComponent(name)}`);
    if (name === thread) location.assign(link("ask"));
    else listThreads();
  }

  const threadRow = ({ name, title }) =>
    h(
      "div.with-action",
      h("a.row", { href: link("ask", { thread: name }), title, "aria-current": name === thread && "page" }, title),
      h("button.action", { onclick: () => forget(name), "aria-label": `Delete ${title}` }, "Delete"),
    );

  const listThreads = () =>
    loadThreads(async () => {
      const listed = (await get("threads")).threads;
      return listed.length ? listed.map(threadRow) : h("p.note", "None yet.");
    });

  async function pastTurns() {
    return (await get(`threads/${encodeURIComponent(thread)}`)).turns.map((past) => {
      const reply = turn(past.question);
      reply.answer(past);
      return reply.element;
    });
  }

  async function show(parameters) {
    file = parameters.file;
    const widen = h(
      "button.quiet",
      { type: "button", onclick: () => update({ file: null }), "aria-label": "Ask about every file" },
      "✕",
    );
    fill(scope, file && ["Only in ", h("span.path", file), widen]);
    const moved = parameters.thread !== thread || (!thread && turns.querySelector(".turn"));
    thread = parameters.thread;
    listThreads();
    if (!moved) return;
    running?.abort();
    await loadTurns(thread ? pastTurns : async () => welcome(project));
    turns.lastChild?.scrollIntoView();
    box.focus();
  }

  return { element: h("section.ask", side, h("div.column", scroller, form)), show };
}

function welcome({ name, files, lines, model }) {
  return emptyState(
    `Ask about ${name}`,
    h("p", `${counted(files, "file")}, ${counted(lines, "line")}`),
    h("p", "Every citation is checked, and a click opens its lines."),
    h(
      "p.note",
      model
        ? `Answers are written by ${model}.`
        : [
            "No model is set, so an answer is the code that matches best. For written answers, set ",
            h("code", "ANTHROPIC_API_KEY"),
            " and start the server again.",
          ],
    ),
    h(
      "p.keys",
      Object.entries(KEYS).map(([key, use]) => h("span", h("kbd", key), ` ${use}`)),
    ),
  );
}
