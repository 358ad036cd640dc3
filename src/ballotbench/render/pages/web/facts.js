// One race's figures, for a tooltip or the card.
import { element, terms } from "./dom.js";
import { cellText } from "./format.js";

/** By heading, with the race's name as `title`; null if the view has no such race. */
export function raceFacts(view, unit) {
  const find = (table) => view.tables[table]?.find((record) => record.unit === unit);
  const record = find("units");
  const { name, holder } = find("tiles") ?? {};
  if (holder) return { title: name, Uncontested: `Only a ${holder} can win` };
  if (!record)
    return name ? { title: name, Forecast: view.noForecast ?? "Not in this forecast" } : null;
  const columns = view.columns.filter(({ key }) => key !== "name");
  const facts = columns.map((column) => [column.title, cellText(record, column)]);
  return { title: record.name, ...Object.fromEntries(facts.filter(([, text]) => text)) };
}

export function factElements({ title, ...facts }) {
  return [element("h3", {}, title ?? ""), element("dl", {}, ...terms(Object.entries(facts)))];
}
