// Two entries side by side in one election.
import { go } from "./address.js";
import { data, openView, pool } from "./data.js";
import { $, element, onChange, paragraphs, terms } from "./dom.js";
import { showFigure } from "./figure.js";
import { describeCalls, gapColumns, pairRaces } from "./gaps.js";
import { aboutElection, sourceOf } from "./provenance.js";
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
  showFigure(figure, view, aboutElection(entry, year, view));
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

/** Return what a saved file says of the two entries, as `aboutElection` does of one. */
function aboutPair([a, b], year, views) {
  const dates = { "A as of": a.dates[year], "B as of": b.dates[year] };
  return {
    source: `A is ${sourceOf(a, year, views[0])} B is ${sourceOf(b, year, views[1])}`,
    facts: { A: a.name, B: b.name, Election: year, ...dates },
    file: [a.name, b.name, year],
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
  const [fullerMap] = views.toSorted((a, b) => b.tables.tiles.length - a.tables.tiles.length);
  gaps = {
    captions: { gap_map: gapCaption(paired, year) },
    tables: { ...fullerMap.tables, units: paired.records },
    columns: gapColumns(paired),
    noForecast: "Neither has one",
    about: aboutPair([entry, versus], year, views),
  };
  showFigure($("[data-chart=gap_map]"), gaps, gaps.about);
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
  const records = rows.map(({ record }) => record);
  $("#pair .pill").onclick = () => saveCsv(gaps.about, columns, records);
}
