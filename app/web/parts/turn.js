// One question and its answer: first as it streams in, then with its citations checked.

import { copyButton, counted, fill, h, problem } from "../dom.js";
import { placeLink } from "../route.js";
import { prose } from "./prose.js";

export function turn(question) {
  const status = h("p.status", { role: "status" }, "Searching the code");
  const draft = h("div.draft");
  const body = h("div.answer", draft, status);
  return {
    element: h("article.turn", h("h2.question", question), body),
    evidence: ({ sources }) => (status.textContent = `Reading ${counted(sources.length, "passage")}`),
    tool: ({ name, arguments: given }) => (status.textContent = `${name}: ${Object.values(given).join(", ")}`),
    token: ({ text }) => {
      status.textContent = "Writing";
      draft.append(text);
    },
    discard: ({ reason }) => {
      status.textContent = reason[0].toUpperCase() + reason.slice(1);
      fill(draft);
    },
    answer: (answer) =>
      fill(body, prose(answer), answer.problem && problem(new Error(answer.problem)), receipt(answer)),
    error: ({ error }) => status.replaceWith(problem(new Error(error))),
    stop: () => status.replaceWith(h("p.note", "Stopped. Citations in this text were not checked.")),
  };
}

/** What stands behind an answer: the lines that were read, and the tokens that were spent. */
function receipt({ answer, citations, evidence, model, usage }) {
  const wrong = citations.filter((citation) => !citation.verified);
  const tokens = `${counted(usage.input_tokens, "token")} in, ${usage.output_tokens.toLocaleString("en")} out`;
  const spent = model ? `${model} · ${tokens}` : "no model";
  return h(
    "footer",
    h(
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
    ),
    copyButton("Copy", answer),
  );
}
