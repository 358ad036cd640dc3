// Whose figures a saved chart or table holds, and all that qualifies them.
import { data } from "./data.js";

/** Name the entry and any election. A page's byline, which follows, may name the entry already. */
function opening(entry, year, asOf) {
  if (data.byline?.includes(entry.name)) return year ? `The ${year} election${asOf}.` : "";
  return year ? `${entry.name} in ${year}${asOf}.` : `${entry.name}.`;
}

/** Return it in sentences. Without a `year`, they are of all the entry's elections. */
export function sourceOf(entry, year, view) {
  const date = entry.dates[year];
  const isSaid = !date || data.evidence?.includes(date);
  const asOf = isSaid ? "" : `, as of ${date}`;
  const scope = !year && data.account && data.lede;
  const said = [scope, entry.about, data.evidence, ...(data.notes ?? []), ...view.notes];
  return [opening(entry, year, asOf), ...new Set(said)].filter(Boolean).join(" ");
}

/**
 * Return what a saved file says of one entry's election: the `source` in sentences, the `facts`
 * that start each line of a table, and the words that name the `file`.
 *
 * `calls` is the sentence on the reader's own calls, if these figures depend on them.
 */
export function aboutElection(entry, year, view, calls = "") {
  const supposed = [...(data.supposed ?? []), calls].filter(Boolean).join(" ");
  const date = entry.dates[year];
  return {
    source: `${calls} ${sourceOf(entry, year, view)}`.trim(),
    facts: { Entry: entry.name, Election: year, "As of": date, "What if": supposed },
    file: [entry.name, year, date && `as-of-${date}`, supposed && "what-if"],
  };
}
