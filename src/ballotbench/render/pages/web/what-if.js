// The reader calls races, and the chances follow, as with `forecast --given`.
import { address, go } from "./address.js";
import { showCallList } from "./call-list.js";
import { closeCard } from "./card.js";
import { data, openView, pool } from "./data.js";
import { $, onChange } from "./dom.js";
import { supposing, unpackDraws } from "./draws.js";
import { showFigure } from "./figure.js";
import { listed, percent } from "./format.js";
import { showBar } from "./header.js";
import { aboutElection } from "./provenance.js";
import { saveCsv } from "./save.js";

const PARTIES = { dem: "Democratic", rep: "Republican" };
const model = data.whatIf;
const unpacked = model && (await unpackDraws(model));

/** From text such as "PA.dem GA.rep". */
function parseCalls(text = "") {
  const pairs = text.split(" ").map((call) => call.split("."));
  const known = ([unit, party]) => model.units.includes(unit) && Object.hasOwn(PARTIES, party);
  return new Map(pairs.filter(known));
}

/** Return whether this page can follow every call in such a text. */
export function areKnownCalls(text = "") {
  return Boolean(model) && parseCalls(text).size === text.split(" ").length;
}

/** Call a race for the Democrat, then for the Republican, and then leave it open. */
function callRace(unit) {
  const party = parseCalls(address().given).get(unit);
  setCall(unit, party ? { dem: "rep", rep: null }[party] : "dem");
}

/** Call a race for a party, or with none leave it open. */
function setCall(unit, party) {
  const calls = parseCalls(address().given);
  if (!party) calls.delete(unit);
  else if (model.units.includes(unit)) calls.set(unit, party);
  go({ given: [...calls].map((call) => call.join(".")).join(" "), at: "what-if" });
}

function outcomesOf(found) {
  if (!model.needed) return [];
  const [dem, rep] = [model.needed[0], model.total - model.needed[1]];
  const outcomes = [
    ["Democrats", found.between(dem, model.total)],
    ["Tie", found.between(rep + 1, dem - 1)],
    ["Republicans", found.between(0, rep)],
  ];
  const possible = outcomes.filter(([name, chance]) => chance > 0 || name !== "Tie");
  return possible.map(([name, chance]) => [name, chance, percent(chance, 1)]);
}

function describeGiven(calls, names, found, enough) {
  const [kept, draws] = [found.kept, model.draws].map((count) => count.toLocaleString("en"));
  if (!calls.size) return `No race is called, so all ${draws} simulations count.`;
  const goes = listed(
    [...calls].map(([unit, party]) => `${names.get(unit)} goes ${PARTIES[party]}`),
  );
  const share = `${kept} of ${draws} simulations`;
  if (enough) return `Given that ${goes}, which happens in ${share}.`;
  return `${goes} in only ${share}: too few to give chances. Take back a call.`;
}

function whatIfView(view, calls, found, enough) {
  const units = view.tables.units.map((record) => {
    if (!calls.size) return record;
    const { unit, name } = record;
    const party = calls.get(unit);
    if (party) {
      const called = PARTIES[party].slice(0, 3);
      return { unit, name, win_prob: Number(party === "dem"), chance: called, called };
    }
    const chance = enough ? found.chances.get(unit) : undefined;
    if (chance === undefined) return { unit, name };
    // What no simulation showed is still not impossible.
    const least = 0.5 / found.kept;
    const winProb = Math.min(Math.max(chance, least), 1 - least);
    return { unit, name, win_prob: winProb, chance: percent(chance) };
  });
  const bins = view.tables.electors.map((bin) => ({
    ...bin,
    chance: found.between(bin.first, bin.last),
  }));
  const mean = found.mean.toFixed(Number(model.total <= 100));
  const seats = {
    title: `The Democrats average ${mean} ${data.seatWord}`,
    note: "In the simulations that keep to your calls.",
    chart: view.captions.electors.chart,
  };
  return {
    captions: {
      what_if_map: {
        title: "The Democrat's chances, with your calls",
        note: model.mapNote,
        chart: pool[model.map],
      },
      what_if_seats: enough ? seats : { title: "Too few simulations are left to chart." },
    },
    tables: {
      ...view.tables,
      units,
      electors: bins,
    },
    columns: view.columns.filter(({ key }) => key === "win_prob"),
  };
}

const showGiven = onChange((entry, year, given) => {
  // An open card would go on showing the chance from before the call.
  closeCard();
  const view = openView(entry.elections[year]);
  const calls = parseCalls(given);
  const found = supposing(model, unpacked, calls);
  const enough = !calls.size || found.kept >= model.fewest;
  const names = new Map(view.tables.tiles.map(({ unit, name }) => [unit, name]));
  const said = describeGiven(calls, names, found, enough);
  $("#given").textContent = said;
  $("#given").className = enough ? "" : "notice";
  $("#reset").disabled = !calls.size;
  // The bar keeps its room, so that the map does not move from under a finger.
  if (enough || !model.needed) showBar($("#given-bar"), outcomesOf(found));
  else
    showBar($("#given-bar"), [
      ["Democrats", 0, "?"],
      ["Republicans", 0, "?"],
    ]);
  const shown = whatIfView(view, calls, found, enough);
  showCallList(view, shown.tables.units, calls, setCall);
  const about = aboutElection(entry, year, view, calls.size ? said : "");
  about.file.push([...calls].flat().join("-"));
  for (const figure of $("#what-if").querySelectorAll("figure")) {
    showFigure(figure, shown, { ...about, onRace: callRace });
  }
  const columns = [view.columns[0], ...shown.columns, { key: "called", title: "Your call" }];
  $("#save-given").disabled = !calls.size || !enough;
  $("#save-given").onclick = () => saveCsv(about, columns, shown.tables.units);
});

export function showWhatIf({ entry, year, asked }) {
  $("#what-if").hidden = String(model?.election) !== year;
  if (!$("#what-if").hidden) showGiven(entry, year, asked.given);
}

$("#reset").onclick = () => go({ given: null });
