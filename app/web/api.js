// The HTTP API. Every request reads the snapshot that the page's own address names.

const snapshot = Object.fromEntries(new URLSearchParams(location.search));

export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const address = (path, parameters = {}) =>
  `/api/${path}${query({ target: snapshot.target, rev: snapshot.rev, ...parameters })}`;

async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError"
      ? error
      : new Error("The server does not answer. Is codeken serve still running?");
  });
  const notices = JSON.parse(response.headers.get("Codeken-Notices") ?? "[]");
  Object.assign(document.querySelector("#notices"), { textContent: notices.join(" "), hidden: !notices.length });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server answered ${response.status}.`);
}

export const get = async (path, parameters) => (await request(address(path, parameters))).json();

export const remove = (path) => request(address(path), { method: "DELETE" });

/** Posts `body` and yields each server-sent event as `[name, data]`. */
export async function* stream(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(address(path), { method: "POST", headers, body: JSON.stringify(body), signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const events = (unread + part.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const fields = /^event: (\w+)\ndata: ([^\n]*)/.exec(event);
      if (fields) yield [fields[1], JSON.parse(fields[2])];
    }
  }
}
