// The post-mortem, part by part as the terminal prints it.
import { data } from "./data.js";
import { $, element, paragraphs } from "./dom.js";
import { hintSideways } from "./sideways.js";

function accountTable({ headers, rows }) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, line("th", headers));
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, head, body));
}

export function showAccount() {
  $("#account").hidden = !data.account;
  for (const part of data.account ?? []) {
    const made = element("div", { className: part.headers.length > 7 ? "wide" : "" });
    if (part.title) made.append(element("h3", {}, part.title));
    if (part.rows.length) made.append(accountTable(part));
    made.append(...paragraphs(part.lines));
    $("#account .columns").append(made);
  }
  for (const holder of $("#account").querySelectorAll(".scroll")) hintSideways(holder);
}
