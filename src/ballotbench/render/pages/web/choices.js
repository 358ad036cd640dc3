// From the address to the board, entries and election that it names.
import { data } from "./data.js";

/** Return what to show. Where the page lacks what is `asked`, it shows what it opens with. */
export function choices(asked) {
  const boards = data.boards ?? [];
  const entryNamed = (wanted) => data.entries.find(({ name }) => name === wanted);
  const board = boards.find(({ title }) => title === asked.board) ?? boards[0];
  const entry = entryNamed(asked.entry) ?? data.entries[0];
  const years = Object.keys(entry.elections).reverse();
  const year = [asked.election, String(data.election), years[0]].find((one) => years.includes(one));
  return { asked, board, entry, versus: entryNamed(asked.versus), year };
}

/** The entry's election to open: `wanted` if it is among these, or else the latest that is. */
export function electionFor(entry, wanted, among = []) {
  const own = Object.keys(entry.elections);
  const shared = own.filter((year) => among.includes(Number(year)));
  const open = shared.length ? shared : own;
  return open.includes(wanted) ? wanted : open.at(-1);
}
