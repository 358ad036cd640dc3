// Light or dark: as the address says, or else as the reader's system does.
import { go } from "./address.js";
import { $ } from "./dom.js";

export const systemDark = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => document.documentElement.dataset.theme === "dark";

export function showTheme(asked) {
  const dark = asked === "dark" || (asked !== "light" && systemDark.matches);
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  $("#theme").textContent = dark ? "Light theme" : "Dark theme";
  $("#theme").onclick = () => go({ theme: dark ? "light" : "dark" }, { replace: true });
}
