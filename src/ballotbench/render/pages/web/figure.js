// A figure on the page: its caption, its chart and the buttons that save it.
import { link } from "./address.js";
import { chartImage, runChart } from "./chart.js";
import { data } from "./data.js";
import { element } from "./dom.js";
import { raceFacts } from "./facts.js";
import { enqueue } from "./queue.js";
import { download } from "./save.js";
import { isDark } from "./theme.js";
import { enableTiles, focusedTile } from "./tiles.js";
import { showTooltip } from "./tooltip.js";

const shown = new WeakMap();

/**
 * Show the figure's chart from `view`, or hide it if the view has none. In `about`, `source` is
 * said under a saved chart, `file` names it, and `onRace` takes the unit that a reader picks.
 */
export function showFigure(figure, view, about) {
  const caption = view.captions[figure.dataset.chart];
  const wanted = { ...shown.get(figure), caption, view, about, width: null };
  shown.set(figure, wanted);
  figure.hidden = !caption;
  if (caption) enqueue(() => shown.get(figure) === wanted && drawFigure(figure, wanted));
}

/** Draw again whatever was drawn for another width or theme. */
export function refitFigures() {
  for (const figure of document.querySelectorAll("figure:not([hidden])")) {
    const last = shown.get(figure);
    const outdated = last?.width && (last.width !== figure.clientWidth || last.dark !== isDark());
    if (outdated) showFigure(figure, last.view, last.about);
  }
}

async function drawFigure(figure, state) {
  const { caption, view, about } = state;
  if (!figure.clientWidth) return;
  state.running?.finalize();
  if (!caption.chart) {
    figure.replaceChildren(element("p", { className: "note absent" }, caption.title));
    return;
  }
  const plot = element("div", { className: "plot" });
  const tooltip = (_, event, __, value) =>
    showTooltip(event, typeof value === "string" ? raceFacts(view, value) : value);
  Object.assign(state, { width: figure.clientWidth, dark: isDark() });
  state.running = await runChart(plot, caption.chart, view.tables, { ...state, tooltip });
  // A finger cannot hover, so a tap picks the race or shows the tooltip.
  state.running.addEventListener("click", (event, item) => {
    if (about.onRace && typeof item?.tooltip === "string") about.onRace(item.tooltip, figure);
    else tooltip(null, event, item, item?.tooltip);
  });
  // Vega names a gradient by the page's whole address, which a "#" or a bracket in it would break.
  for (const shape of plot.querySelectorAll("[fill^='url(']")) {
    shape.setAttribute("fill", `url(#${shape.getAttribute("fill").split("#").at(-1)}`);
  }
  const focused = focusedTile(figure);
  const words = [
    element("h3", {}, caption.title),
    element("p", { className: "note" }, caption.note),
  ];
  figure.replaceChildren(element("figcaption", {}, ...words), plot, saveButtons(figure, state));
  if (caption.chart.usermeta?.map) enableTiles(plot, view.tables.tiles, focused);
}

function saveButtons(figure, { caption, view, about }) {
  const buttons = ["png", "svg"].map((format) => {
    const onclick = async () => {
      const source = [data.office.sentence, about.source, "Chart: ballotbench"].join(" ");
      const image = await chartImage(caption, view.tables, source, format);
      download([...about.file, figure.dataset.chart], format, image);
    };
    const label = `Save ${format.toUpperCase()}`;
    return element("button", { onclick, ariaLabel: `${label}: ${caption.title}` }, label);
  });
  return element("div", { className: "save" }, placeLink(figure, caption), ...buttons);
}

/** Return a link to this chart, which follows the reader's choices until it is used or copied. */
function placeLink(figure, caption) {
  // The two maps that stand side by side have no place of their own.
  const at = figure.closest("#sides") ? "pair" : figure.dataset.chart;
  const anchor = element("a", { href: link({ at }), ariaLabel: `Link: ${caption.title}` }, "Link");
  for (const kind of ["pointerdown", "focus", "click"]) {
    anchor.addEventListener(kind, () => {
      anchor.href = link({ at });
    });
  }
  return anchor;
}
