// One question and its answer: first as it streams in, then with its citations checked.

import { action, copyButton, counted, fill, h, notes, problem } from "../dom.js";
import { placeLink } from "../route.js";
import { prose } from "./prose.js";

const DOUBLE_CLICK_MILLISECONDS = 500;

/** `stop` ends the answer, and `retry` asks the question again. */
export function turn(question, { stop, retry }) {
  const activity = h("span", "Searching the code");
  const draft = h("div.draft");
  const stopButton = action("button.quiet", "Stop", stop, () => status);
  const status = h("p.status", { role: "status" }, activity, stopButton);
  const body = h("div.answer", draft, status);
  const doing = (text) => (activity.textContent = text.charAt(0).toUpperCase() + text.slice(1));
  const unchecked = () => draft.firstChild && h("p.note", "Citations in this text were not checked.");
  let shown;

  // It may appear under the pointer, between the two halves of a double click.
  stopButton.disabled = true;
  setTimeout(() => (stopButton.disabled = false), DOUBLE_CLICK_MILLISECONDS);

  const events = {
    evidence: ({ sources }) => doing(`reading ${counted(sources.length, "passage")}`),
    tool: ({ name, arguments: given }) => doing(`${name}: ${Object.values(given).join(", ")}`),
    token({ text }) {
      doing("writing");
      draft.append(text);
    },
    discard({ reason }) {
      doing(reason);
      fill(draft);
    },
    answer: (answer) =>
      fill(body, prose(answer), answer.problem && problem(new Error(answer.problem), retry), receipt(answer)),
    error({ error, status }) {
      const again = h("button.quiet", { onclick: retry }, "Ask again");
      const outcome = status === "stopped" ? h("p.note", "Stopped.", again) : problem(new Error(error), retry);
      fill(body, draft, unchecked(), outcome);
    },
  };

  /** Shows the turn as the server keeps it. What has not changed is left alone, with its selection and focus. */
  function show(kept) {
    if (shown === JSON.stringify(kept)) return;
    shown = JSON.stringify(kept);
    fill(draft, kept.draft);
    if (kept.status === "answered") events.answer(kept);
    else if (kept.status !== "pending") events.error({ error: kept.note, status: kept.status });
    else {
      doing(kept.note || "searching the code");
      if (!body.contains(status)) fill(body, draft, status); // its stream broke, but the server goes on
    }
  }

  return { element: h("article.turn", h("h2.question", question), body), events, show };
}

/** What stands behind an answer: the lines that were read, and the tokens that were spent. */
function receipt({ answer, citations, evidence, model, usage, notices }) {
  const wrong = citations.filter((citation) => !citation.verified);
  const tokens = `${counted(usage.input_tokens, "token")} in, ${usage.output_tokens.toLocaleString("en")} out`;
  const spent = model ? `${model} · ${tokens}` : "no model";
  const details = h(
    "details.evidence",
    h(
      "summary",
      `Evidence: ${counted(evidence.flatMap((found) => found.sources).length, "passage")} · ${counted(citations.length - wrong.length, "citation")} verified`,
      wrong.length && h("strong.warning", ` · ${wrong.length} unverified`),
      ` · ${spent}`,
    ),
    h(
      "ul",
      wrong.map((citation) => h("li.warning", `${citation.path}:${citation.start_line}: ${citation.problem}`)),
      evidence.map(({ tool, tokens, sources }) => [
        h("li", `${tool}, ${counted(tokens, "token")}`),
        sources.map((passage) => h("li.nested", placeLink(passage))),
      ]),
    ),
  );
  return [notes(notices), h("footer", details, copyButton("Copy", answer))];
}
