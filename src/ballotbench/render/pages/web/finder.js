// The box in which a reader looks up a district, to see its figures and its place on the maps.
import { closeCard, pickRace } from "./card.js";
import { $, element } from "./dom.js";
import { hasSmallTiles, noMatch, searchTiles } from "./search.js";

const pickFound = (unit) => pickRace(unit, $("#finder"));

function showMatches(view) {
  const text = $("#find").value.trim();
  const tiles = searchTiles(view.tables.tiles, text);
  const buttons = tiles.map(({ unit, name }) =>
    element("button", { className: "pill", ariaLabel: name, onclick: () => pickFound(unit) }, unit),
  );
  const nothing = element("p", { className: "note" }, text && !tiles.length ? noMatch(text) : "");
  $("#found").replaceChildren(...buttons, nothing);
  return tiles;
}

export function showFinder(view) {
  $("#finder").hidden = !hasSmallTiles(view);
  if (!hasSmallTiles(view)) return;
  showMatches(view);
  $("#find").oninput = () => {
    const tiles = showMatches(view);
    if (tiles.length === 1) pickFound(tiles[0].unit);
    else closeCard();
  };
}
