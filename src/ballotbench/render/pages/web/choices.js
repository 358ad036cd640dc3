// From the address to the board, entries and election that it names.
import { address } from "./address.js";
import { data } from "./data.js";

/** What to show. `stale` lists whatever the address names that the page does not hold. */
export function choices() {
  const asked = address();
  const stale = [];
  const named = (items, key, wanted) => {
    const found = items.find((item) => item[key] === wanted);
    if (wanted && !found) stale.push(wanted);
    return found;
  };
  const boards = data.boards ?? [];
  const board = named(boards, "title", asked.board) ?? boards[0];
  const entry = named(data.entries, "name", asked.entry) ?? data.entries[0];
  const versus = named(data.entries, "name", asked.versus);
  const years = Object.keys(entry.elections).reverse();
  if (asked.election && !years.includes(asked.election)) stale.push(asked.election);
  const year = [asked.election, String(data.election), years[0]].find((one) => years.includes(one));
  return { asked, stale, board, entry, versus, years, year };
}

/** The entry's election to open: `wanted` if it is among these, or else the latest that is. */
export function electionFor(entry, wanted, among = []) {
  const own = Object.keys(entry.elections);
  const shared = own.filter((year) => among.includes(Number(year)));
  const open = shared.length ? shared : own;
  return open.includes(wanted) ? wanted : open.at(-1);
}
