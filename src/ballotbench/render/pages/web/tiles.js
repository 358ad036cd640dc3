// A map by keyboard: Tab reaches it, the arrows move over it, and Enter or Space picks a tile.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The nearest tile that way, with straight ahead preferred. */
function nextTile(tiles, from, [dx, dy]) {
  const ahead = (tile) => dx * (tile.x - from.x) + dy * (tile.y - from.y);
  const aside = (tile) => Math.abs(dy * (tile.x - from.x) + dx * (tile.y - from.y));
  const cost = (tile) => ahead(tile) + 3 * aside(tile);
  return tiles.filter((tile) => ahead(tile) > 0).sort((a, b) => cost(a) - cost(b))[0] ?? from;
}

export function focusedTile(figure) {
  return figure.contains(document.activeElement) ? document.activeElement.dataset.unit : null;
}

/** The buttons that Vega drew are in the order of `tiles`. A redrawn map keeps its `focused` one. */
export function enableTiles(plot, tiles, focused) {
  const buttons = [...plot.querySelectorAll("[role=button]")];
  const makeStop = (chosen) => {
    for (const button of buttons) button.tabIndex = button === chosen ? 0 : -1;
  };
  makeStop(buttons[0]);
  buttons.forEach((button, place) => {
    const tile = tiles[place];
    button.dataset.unit = tile.unit;
    button.onkeydown = (event) => {
      if (event.altKey || event.metaKey) return;
      if (event.key in DIRECTIONS) {
        const next = buttons[tiles.indexOf(nextTile(tiles, tile, DIRECTIONS[event.key]))];
        makeStop(next);
        next.focus();
      } else if (event.key === "Enter" || event.key === " ") {
        // As a click at the tile's middle, so that keys do whatever a tap does.
        const { x, y, width, height } = button.getBoundingClientRect();
        const at = { clientX: x + width / 2, clientY: y + height / 2 };
        button.dispatchEvent(new MouseEvent("click", { ...at, bubbles: true }));
      } else return;
      event.preventDefault();
    };
    if (tile.unit === focused) {
      makeStop(button);
      button.focus({ preventScroll: true });
    }
  });
}
