// It imports nothing up front, so it can still say so when another script fails to load.

import("./main.js").catch((error) => {
  const message = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  const retry = Object.assign(document.createElement("button"), { onclick: () => location.reload() });
  retry.append("Try again");
  message.append(`A script of the page did not load: ${error.message}`, retry);
  document.querySelector("main").replaceChildren(message);
});
