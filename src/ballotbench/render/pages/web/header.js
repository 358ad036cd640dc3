// What leads the page. On a report, the board fills in its lede.
import { data } from "./data.js";
import { $, element, paragraphs, terms } from "./dom.js";

/** The parties' chances, from triples of a name, its chance and the chance in words. */
export function showBar(holder, outcomes) {
  const labels = outcomes.map(([name, , text]) =>
    element("p", { className: name.toLowerCase() }, element("b", {}, text), ` ${name}`),
  );
  const lengths = outcomes.map(([name, chance]) =>
    element("span", { className: name.toLowerCase(), style: `width: ${100 * chance}%` }),
  );
  holder.hidden = !outcomes.length;
  holder.replaceChildren(element("div", {}, ...labels), element("div", {}, ...lengths));
}

export function showHeader() {
  $("#lede").textContent = data.lede ?? "";
  $("#byline").textContent = data.byline ?? "";
  $("#evidence").textContent = data.evidence ?? "";
  $("#notices").append(...paragraphs(data.notes ?? [], "notice"));
  if (data.partial) $("h1").append(" ", element("mark", {}, "Partial"));
  if (data.supposed?.length) $("h1").append(" ", element("mark", {}, "What-if"));
  showBar($("#bar"), data.bar ?? []);
  $("#headline-title").textContent = data.figuresTitle ?? "";
  $("#headline").append(...terms((data.figures ?? []).map((pair) => pair.toReversed())));
  for (const [title, lines] of Object.entries(data.asides ?? {})) {
    const aside = element("details", {}, element("summary", {}, title), ...paragraphs(lines));
    if (lines.length) $("#asides").append(aside);
  }
}
