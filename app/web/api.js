// The HTTP API. Every request reads the snapshot that the page's own address names.

export const snapshot = Object.fromEntries(new URLSearchParams(location.search));

/** Fires `state` with the digest of the code behind each answer. */
export const answers = new EventTarget();

/** By route, why its last answer was stale or partial. Clear it when what is on screen is replaced. */
export const notices = new Map();

export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

const address = (path, parameters = {}) =>
  `/api/${path}${query({ target: snapshot.target, rev: snapshot.rev, ...parameters })}`;

const GONE = "The server does not answer. Is codeken serve still running?";
const unreachable = (error) => Promise.reject(error.name === "AbortError" ? error : new Error(GONE));

async function request(url, options) {
  const response = await fetch(url, options).catch(unreachable);
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw Object.assign(new Error(body.error ?? `The server answered ${response.status}.`), {
      status: response.status,
    });
  }
  const state = response.headers.get("Codeken-State");
  if (state) {
    notices.set(url.split("?")[0], JSON.parse(response.headers.get("Codeken-Notices") ?? "[]"));
    const text = [...new Set([...notices.values()].flat())].join(" ");
    const banner = document.querySelector("#notices");
    if (banner.textContent !== text) Object.assign(banner, { textContent: text, hidden: !text });
    answers.dispatchEvent(new CustomEvent("state", { detail: state }));
  }
  return response;
}

const json = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

export const get = async (path, parameters) => (await request(address(path, parameters))).json().catch(unreachable);

export const post = async (path, body) => (await request(address(path), json(body))).json().catch(unreachable);

export const send = (method, path, parameters) => request(address(path, parameters), { method });

/** Fetched first, so that a failure is shown and is not saved as the file. */
export async function download(path, parameters, name) {
  const href = URL.createObjectURL(await (await request(address(path, parameters))).blob().catch(unreachable));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Posts `body` and yields each server-sent event as `[name, data]`. */
export async function* stream(path, body, signal) {
  const response = await request(address(path), { ...json(body), signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch(unreachable);
  let unread = "";
  for (let part = await read(); !part.done; part = await read()) {
    const events = (unread + part.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const fields = /^event: (\w+)\ndata: ([^\n]*)/.exec(event);
      if (fields) yield [fields[1], JSON.parse(fields[2])];
    }
  }
}
