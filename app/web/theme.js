// Light or dark: the system's choice, until the user makes one.

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => document.documentElement.dataset.theme === "dark";

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  dispatchEvent(new Event("themechange"));
}

export function toggleTheme() {
  localStorage.setItem("theme", isDark() ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();
