// The page of a campaign. It shows the race that the address names, now and whenever that changes.
import { go, link } from "./address.js";
import { data, openView } from "./data.js";
import { $, element, offer, onChange, paragraphs } from "./dom.js";
import { showFigure } from "./figure.js";
import { followAddress } from "./follow.js";
import { showHeader } from "./header.js";
import { saveCsv } from "./save.js";
import { isSortedBy, recordRow, showTable } from "./table.js";

/** All that qualifies the figures. A saved chart or table carries it. */
const qualifiers = [data.dated, data.model, data.evidence, ...data.notes].filter(Boolean).join(" ");

const supposed = data.supposed.join(" ");
const aboutTrack = {
  source: `${data.title}. ${qualifiers}`,
  facts: { Forecast: data.title, "As of": data.asOf, "What if": supposed },
  file: [data.title, data.asOf, supposed && "what-if"],
};

function showCharts(section, view, unit) {
  const about = { ...aboutTrack, file: [...aboutTrack.file, unit] };
  for (const figure of section.querySelectorAll("figure")) showFigure(figure, view, about);
}

const showRace = onChange((race) => {
  $("#chosen").textContent = race.name;
  $("#race").value = race.unit;
  showCharts($("#one-race"), openView(race.view), race.unit);
});

function raceLink({ unit, name }) {
  const onclick = (event) => {
    // With a key held down, the browser opens the link in a new tab or window.
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ race: unit, at: null });
    $("#race").focus({ preventScroll: true });
    $("#one-race").scrollIntoView();
  };
  return element("a", { href: link({ race: unit, at: null }), onclick }, name);
}

const showRaceTable = onChange((order) => {
  const { tables, columns } = openView(data.table);
  const rows = tables.units.map((record) => {
    const row = recordRow(record, columns);
    return { ...row, cells: [raceLink(record), ...row.cells.slice(1)] };
  });
  const onSort = (sort) => go({ sort }, { replace: true });
  // The usual order names no column, so the rows stay as they came, with the closest race first.
  const sorted = showTable($("#race-table"), { columns, rows, order, usual: "", onSort });
  const records = sorted.map((row) => row.record);
  $("#races button").onclick = () => saveCsv(aboutTrack, columns, records);
});

/** Draw the page, and return for each key of the address whether the page has what it asks for. */
function showTracker(asked) {
  const named = (unit) =>
    data.races.find((race) => race.unit.toUpperCase() === unit?.toUpperCase());
  const race = named(asked.race);
  showRace(race ?? named(data.firstRace));
  showRaceTable(asked.sort);
  return { race: Boolean(race), sort: isSortedBy($("#race-table"), asked.sort) };
}

function showFixedParts() {
  showHeader();
  $("#dated").textContent = data.dated;
  $("#moved").append(...paragraphs(data.moved, "prose"));
  $("#moved").hidden = !data.moved.length;
  $("#missing-weeks").append(...paragraphs(data.gaps, "qualifier"));
  $("#credits").append(...paragraphs([data.model, ...data.credits]));
  const overall = openView(data.overall);
  $("#overall").hidden = !Object.keys(overall.captions).length;
  showCharts($("#overall"), overall);
  const byName = data.races.toSorted((first, second) =>
    first.name.localeCompare(second.name, "en", { numeric: true }),
  );
  const names = byName.map((race) => [race.unit, race.name]);
  offer($("#race"), names, data.firstRace);
  $("#race").onchange = (event) => go({ race: event.target.value, at: null });
}

showFixedParts();
followAddress(showTracker, (asked) => (asked.race ? "one-race" : null));
