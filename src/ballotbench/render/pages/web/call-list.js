// Buttons that call a district, since a finger cannot hit one tile of 435.
import { $, element } from "./dom.js";
import { hasSmallTiles, noMatch, searchTiles } from "./search.js";

const CLOSEST_LISTED = 12;
const PARTY_BUTTONS = [
  { party: "dem", label: "Dem", className: "democrats", spoken: "Democrat" },
  { party: "rep", label: "Rep", className: "republicans", spoken: "Republican" },
];

/** Return the closest races before any call, so that no row moves, and then the others called. */
function usualTiles(view, calls) {
  const closest = view.tables.units
    .toSorted((first, second) => first.closeness - second.closeness)
    .slice(0, CLOSEST_LISTED)
    .map(({ unit }) => unit);
  const units = [...new Set([...closest, ...calls.keys()])];
  return units.map((unit) => view.tables.tiles.find((tile) => tile.unit === unit));
}

function callRow({ unit, name, holder }, chance, calls, setCall) {
  const title = element("span", {}, name);
  if (holder) return element("li", {}, title, element("small", {}, `Only a ${holder} can win`));
  const buttons = PARTY_BUTTONS.map(({ party, label, className, spoken }) => {
    const isCalled = calls.get(unit) === party;
    const properties = {
      id: `call-${unit}-${party}`,
      className: `pill ${className}`,
      ariaLabel: `Call ${name} for the ${spoken}`,
      ariaPressed: String(isCalled),
      onclick: () => setCall(unit, isCalled ? null : party),
    };
    return element("button", properties, label);
  });
  return element("li", {}, title, element("b", {}, calls.has(unit) ? "" : chance), ...buttons);
}

/** List the races to call. `records` has their chances, given the `calls` so far. */
export function showCallList(view, records, calls, setCall) {
  $("#caller").hidden = !hasSmallTiles(view);
  if (!hasSmallTiles(view)) return;
  const chances = new Map(records.map(({ unit, chance }) => [unit, chance]));
  const showRows = () => {
    const text = $("#find-call").value.trim();
    const tiles = text ? searchTiles(view.tables.tiles, text) : usualTiles(view, calls);
    const focused = $("#calls").contains(document.activeElement) && document.activeElement.id;
    const rows = tiles.map((tile) => callRow(tile, chances.get(tile.unit) ?? "", calls, setCall));
    $("#calls").replaceChildren(...rows);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    const listed = text ? "The matching districts" : "The closest races";
    $("#calls-note").textContent = tiles.length
      ? `${listed}, with the Democrat's chance.`
      : noMatch(text);
  };
  $("#find-call").oninput = showRows;
  showRows();
}
