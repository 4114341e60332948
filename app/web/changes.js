// Learns when the code, the docs, the conversion or a conversation has changed, and when the server has gone.

import { answers, get } from "./api.js";
import { fill, problem } from "./dom.js";

const POLL_MILLISECONDS = 2000;
const banner = document.querySelector("#connection");

/** Calls `changed` with the topics of `/api/state` that have changed; with all of them when the server is back. */
export async function watch(changed) {
  const known = {};
  let timer;

  function compare(state, everything) {
    const topics = Object.keys(state).filter((topic) => everything || (known[topic] ?? state[topic]) !== state[topic]);
    Object.assign(known, state);
    if (topics.length) changed(topics);
  }

  async function poll() {
    clearTimeout(timer);
    const started = Date.now();
    try {
      const state = await get("state");
      compare(state, !banner.hidden);
      banner.hidden = true;
    } catch (error) {
      const stale = new Error(`${error.message.replace(/[^.?]$/, "$&.")} What is shown may be out of date.`);
      if (!banner.textContent.startsWith(stale.message)) fill(banner, problem(stale, poll));
      banner.hidden = false;
    }
    clearTimeout(timer);
    // Each poll looks at every file, which in a large project would keep the server busy.
    const pause = Math.min(Math.max(POLL_MILLISECONDS, 10 * (Date.now() - started)), 4 * POLL_MILLISECONDS);
    if (!document.hidden) timer = setTimeout(poll, pause);
  }

  // An answer can know of an edit before the next poll does.
  answers.addEventListener("state", ({ detail }) => compare({ code: detail }));
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  await poll();
}
