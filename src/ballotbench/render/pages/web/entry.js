// One entry in one election: its pickers, figures, charts and table of races.
import { go } from "./address.js";
import { pickRace, setCardSource } from "./card.js";
import { electionFor } from "./choices.js";
import { data, openView } from "./data.js";
import { $, offer, onChange, paragraphs, terms } from "./dom.js";
import { showFigure } from "./figure.js";
import { showFinder } from "./finder.js";
import { aboutElection, sourceOf } from "./provenance.js";
import { saveCsv } from "./save.js";
import { recordRow, showTable } from "./table.js";

const showPickers = onChange((entry, year, versus) => {
  const names = data.entries.map(({ name }) => [name, name]);
  const years = Object.keys(entry.elections).map((one) => [one, one]);
  const others = names.filter(([name]) => name !== entry.name || name === versus?.name);
  offer($("#entry"), names, entry.name);
  offer($("#election"), years.reverse(), year);
  offer($("#versus"), [["", "No other"], ...others], versus?.name ?? "");
  $(".pinned").hidden = !$(".pinned label:not([hidden])");
});

function showSection(section, view, about) {
  const figures = [...section.querySelectorAll("figure")];
  section.hidden = !figures.some((figure) => figure.dataset.chart in view.captions);
  // Charts that are missing for the same reason give it once.
  const said = new Set();
  for (const figure of figures) {
    const title = view.captions[figure.dataset.chart]?.title;
    showFigure(figure, said.has(title) ? { captions: {} } : view, about);
    said.add(title);
  }
}

const showElection = onChange((entry, year) => {
  const view = openView(entry.elections[year]);
  // A scored page of one election has said most of these at its top.
  const top = data.account && Object.keys(entry.elections).length === 1;
  const unsaid = view.notes.filter((note, place) => !top || (place && !data.notes.includes(note)));
  $("#chosen").textContent = data.boards ? `${entry.name} in ${year}` : `The ${year} election`;
  // The page of one forecast says what that is at its top.
  $("#about").textContent = data.boards ? entry.about : "";
  $("#qualifiers").replaceChildren(...paragraphs(unsaid, "qualifier"));
  $("#figures").replaceChildren(...terms(view.figures));
  const about = { ...aboutElection(entry, year, view), onRace: pickRace };
  showFinder(view);
  for (const section of ["#maps", "#odds", "#races"]) showSection($(section), view, about);
});

const showRecord = onChange((entry) => {
  const view = openView(entry.overall);
  const years = Object.keys(entry.elections);
  $("#record h2").textContent = years.length > 1 ? "Over all its elections" : "As a whole";
  const source = `${sourceOf(entry, null, view)} Elections: ${years.join(", ")}.`;
  showSection($("#record"), view, { source, file: [entry.name] });
});

const showRaces = onChange((entry, year, order) => {
  const view = openView(entry.elections[year]);
  const { columns, tables } = view;
  if (!tables.units) return;
  const byCloseness = columns.some(({ key }) => key === "closeness");
  const rows = showTable($("#race-table"), {
    columns,
    rows: tables.units.map((record) => recordRow(record, columns)),
    order,
    usual: byCloseness ? "closeness" : "name",
    onSort: (chosen) => go({ order: chosen, at: "races" }),
  });
  const first = byCloseness && !order ? "The closest races come first. " : "";
  $("#race-note").textContent = `${first}Figures are the Democrat's. Choose a heading to sort.`;
  const records = rows.map(({ record }) => record);
  $("#races .pill").onclick = () => saveCsv(aboutElection(entry, year, view), columns, records);
});

export function showEntry({ entry, year, versus, asked }) {
  showPickers(entry, year, versus);
  showElection(entry, year);
  showRaces(entry, year, asked.order);
  showRecord(entry);
  const whose = `${entry.name} in ${year}, for the Democrat`;
  const view = openView(entry.elections[year]);
  setCardSource(view, asked.given ? `${whose}, without your calls` : whose);
}

$("#entry").onchange = ({ target }) => {
  const entry = data.entries[target.selectedIndex];
  go({ entry: entry.name, election: electionFor(entry, $("#election").value), at: "detail" });
};
$("#election").onchange = ({ target }) => go({ election: target.value, at: "detail" });
$("#versus").onchange = ({ target }) => {
  go({ versus: target.value, at: "detail" });
  $("#detail").scrollIntoView();
};
