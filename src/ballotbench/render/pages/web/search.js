// Finding districts by name, where the tiles are too small to be read or tapped.

const IGNORED_WORDS = /['’]s\b|\b(cd|district|congressional|the|of)\b/g;

export const hasSmallTiles = (view) => Boolean(view.tables.labels);

/** Return the state's letters and the district's number in a text such as "Texas 7th". */
function parseQuery(text) {
  const words = text.toLowerCase().replace(IGNORED_WORDS, " ");
  const [digits] = words.match(/\d+/) ?? [];
  const state = words.replace(/\d+(st|nd|rd|th)?|at.?large|(?<=[a-z]\W+)al\W*$/g, "");
  // A seat at large is numbered 0 in some files, and 1 here.
  return { state: state.replace(/[^a-z]/g, ""), number: digits && Math.max(Number(digits), 1) };
}

/** Return the tiles that a text names: "TX-07", "tx7" or "Texas 7th", or all of "Tex". */
export function searchTiles(tiles, text) {
  const { state, number } = parseQuery(text);
  if (!state && !number) return [];
  const withCode = tiles.filter(({ unit }) => unit.slice(0, 2).toLowerCase() === state);
  const withName = tiles.filter(({ name }) => parseQuery(name).state.startsWith(state));
  const inState = withCode.length ? withCode : withName;
  return inState.filter(({ code }) => !number || Number(code) === number);
}

export const noMatch = (text) => `No district matches “${text}”. Try TX-7, Texas 7th or Texas.`;
