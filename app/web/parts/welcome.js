// What the project is, and questions to begin with.

import { get } from "../api.js";
import { counted, h, loader } from "../dom.js";
import { link, placeLink } from "../route.js";

const KEYS = { Esc: "leave a field or close", "/": "search", "1–8": "views" };

export function welcome({ name, files, lines, languages, model }, ask) {
  const about = h("div.about");
  const main = languages.slice(0, 4).map(({ language }) => language);
  loader(about)(async () => overview(await get("overview"), ask));
  return h(
    "div.welcome",
    h("h1", name),
    h("p.note", `${counted(files, "file")}, ${counted(lines, "line")}: ${main.join(", ")}`),
    about,
    h(
      "p.note",
      model
        ? `Answers are written by ${model}. Every citation is checked, and a click opens its lines.`
        : "No model is set, so an answer is the code that matches best. For written answers, start codeken serve with --model.",
    ),
    h(
      "p.keys",
      Object.entries(KEYS).map(([key, use]) => h("span", h("kbd", key), ` ${use}`)),
    ),
  );
}

function overview({ purpose, entries, tables, settings, frameworks, central, questions }, ask) {
  const found = [
    ["entries", entries, "entry point"],
    ["tables", tables, "table"],
    ["settings", settings, "setting"],
  ].filter(([, count]) => count);
  return [
    purpose.map(({ text, source }) => h("p", text.replaceAll("`", ""), " ", h("small", placeLink(source)))),
    h(
      "p.found",
      found.map(([show, count, noun]) => h("a.button", { href: link("application", { show }) }, counted(count, noun))),
      h("a.button", { href: link("diagrams") }, "Architecture"),
    ),
    frameworks.length && h("p.note", `Recognised: ${frameworks.join(", ")}.`),
    h("h2", "Questions worth asking"),
    questions.map((question) => h("button.suggestion", { onclick: () => ask(question) }, question)),
    central.length && h("h2", "Most used files"),
    central.map(({ path, users }) =>
      h("p.central", placeLink({ path }), h("small", `used by ${counted(users, "file")}`)),
    ),
  ];
}
