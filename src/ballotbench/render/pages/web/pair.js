// Two entries side by side in one election.
import { go } from "./address.js";
import { data, openView, pool, sourceOf } from "./data.js";
import { $, element, onChange, paragraphs, terms } from "./dom.js";
import { showFigure } from "./figure.js";
import { describeCalls, gapColumns, pairRaces } from "./gaps.js";
import { saveCsv } from "./save.js";
import { recordRow, showTable } from "./table.js";

const MAPS = ["share_map", "chance_map", "favourite_map"];
const CAUTION = "One election cannot show which is better: ballotbench compare tests that.";

function showSide(letter, entry, year, view, chart) {
  const figure = element("figure", {});
  figure.dataset.chart = chart ?? MAPS.find((name) => view.captions[name]?.chart) ?? MAPS[0];
  $("#sides").append(
    element(
      "div",
      { className: "side" },
      element("h3", {}, element("mark", {}, letter), ` ${entry.name}`),
      element("dl", { className: "figures" }, ...terms(view.figures.slice(0, 4))),
      element("div", {}, ...paragraphs([entry.about, ...view.notes], "note")),
      figure,
    ),
  );
  showFigure(figure, view, { source: sourceOf(entry, year, view), file: [entry.name, year] });
}

function gapCaption({ key, noun, records }, year) {
  if (!key) return { title: "They give no figure on the same basis to set side by side." };
  const widest = records.reduce((most, one) => (one.size > most.size ? one : most));
  return {
    title: widest.size
      ? `They differ most in ${widest.name}, by ${widest.size.toFixed(1)} points`
      : `They give the same ${noun} everywhere`,
    note: `A's figure less B's, in points of the Democrat's ${noun}.`,
    chart: pool[data.gapMaps[year][key]],
  };
}

/** The comparison's own view, or null where there is nothing to compare. */
let gaps = null;

const showSides = onChange((entry, versus, year) => {
  const views = [entry, versus].map((one) => one.elections[year] && openView(one.elections[year]));
  const comparable = views.every((view) => view?.tables.units);
  $("#sides").replaceChildren();
  $("#pair .grid + .grid").hidden = !comparable;
  gaps = null;
  if (!views[1]) {
    const years = Object.keys(versus.elections).join(", ");
    $("#differences").textContent = `${versus.name} has no forecast of ${year}, only of ${years}.`;
    return;
  }
  // Both get the same map, if there is one that they share: shares and margins have their own.
  const [first, second] = views.map((view) => view.captions);
  const chart = MAPS.find(
    (name) => first[name]?.chart && first[name].chart === second[name]?.chart,
  );
  showSide("A", entry, year, views[0], chart);
  showSide("B", versus, year, views[1], chart);
  $("#differences").textContent = CAUTION;
  if (!comparable) return;
  const paired = pairRaces(views[0].tables.units, views[1].tables.units);
  $("#differences").prepend(`${describeCalls(paired.records)} `);
  gaps = {
    captions: { gap_map: gapCaption(paired, year) },
    tables: { ...views[0].tables, units: paired.records },
    columns: gapColumns(paired),
  };
  const source = `A is ${sourceOf(entry, year, views[0])} B is ${sourceOf(versus, year, views[1])}`;
  showFigure($("[data-chart=gap_map]"), gaps, { source, file: [entry.name, versus.name, year] });
});

export function showPair({ entry, versus, year, asked }) {
  $("#pair").hidden = !versus;
  if (!versus) return;
  showSides(entry, versus, year);
  if (!gaps) return;
  const { columns, tables } = gaps;
  const rows = showTable($("#gaps"), {
    columns,
    rows: tables.units.map((record) => recordRow(record, columns)),
    order: asked.gaps,
    usual: columns.some(({ key }) => key === "size") ? "-size" : "name",
    onSort: (order) => go({ gaps: order, at: "pair" }),
  });
  $("#pair .pill").onclick = () => {
    const facts = { A: entry.name, B: versus.name, Election: year };
    saveCsv(
      Object.values(facts),
      facts,
      columns,
      rows.map(({ record }) => record),
    );
  };
}
