// Where two entries differ in one election. The first is called A, and the second B.
import { listed } from "./format.js";

const MOST_NAMED = 20;
const MEASURES = {
  share: { noun: "two-party share", scale: 1 },
  win_prob: { noun: "chance", scale: 100 },
};
const SIDE_FIGURES = ["share", "win_prob", "chance", "favourite", "call"];

/** Return a record for each race that either forecast, with the gap in shares or else in chances. */
export function pairRaces(first, second) {
  const byUnit = (records) => new Map(records.map((record) => [record.unit, record]));
  const [ofA, ofB] = [byUnit(first), byUnit(second)];
  const units = [...new Set([...ofA.keys(), ...ofB.keys()])];
  const pairs = units.map((unit) => [ofA.get(unit), ofB.get(unit)]);
  const both = (key, pair) => pair.every((record) => typeof record?.[key] === "number");
  const key = Object.keys(MEASURES).find((one) => pairs.some((pair) => both(one, pair)));
  const records = pairs.map(([a, b]) => {
    const gap = key && both(key, [a, b]) ? MEASURES[key].scale * (a[key] - b[key]) : null;
    const sides = Object.entries({ a, b }).flatMap(([side, record]) =>
      SIDE_FIGURES.map((figure) => [`${side}_${figure}`, record?.[figure] ?? null]),
    );
    const { unit, name, actual } = a ?? b;
    const size = gap && Math.abs(gap);
    return { unit, name, actual, gap, size, only: onlySide(a, b), ...Object.fromEntries(sides) };
  });
  return { key, noun: MEASURES[key]?.noun, records };
}

/** Name the one side that forecast a race, or return null if both did. */
function onlySide(a, b) {
  if (a && b) return null;
  return a ? "A only" : "B only";
}

export function gapColumns({ key: measure, records }) {
  const each = (key, title, form) =>
    ["a", "b"].map((side) => ({
      ...form,
      key: `${side}_${key}`,
      title: `${side.toUpperCase()}: ${title}`,
      text: form.text && `${side}_${form.text}`,
    }));
  const shares = [
    ...each("share", "share", { digits: 2 }),
    { key: "actual", title: "Result", digits: 2 },
  ];
  const columns = [
    { key: "name", title: "Race" },
    { key: "size", title: measure === "share" ? "Gap" : "Gap in chance", digits: 2 },
    ...(measure === "share" ? shares : []),
    ...each("win_prob", "chance", { savedDigits: 6, text: "chance" }),
    ...each("favourite", "favourite", {}),
    { key: "only", title: "Forecast by" },
  ];
  return columns.filter(({ key }) => records.some((record) => record[key] !== null));
}

export function describeCalls(records) {
  const called = records.filter((record) => record.a_favourite && record.b_favourite);
  const split = called.filter((record) => record.a_favourite !== record.b_favourite);
  if (!called.length) return "They make no call in the same race.";
  if (!split.length) return `They make the same call in all ${called.length} races that both call.`;
  const right = (side) => split.filter((record) => record[`${side}_call`] === "Right").length;
  const names = split.slice(0, MOST_NAMED).map(({ name }) => name);
  if (split.length > MOST_NAMED) names.push(`${split.length - MOST_NAMED} more`);
  const unscored = split.filter((record) => !record.a_call && !record.b_call).length;
  const rest = unscored ? ` ${unscored} cannot be scored.` : "";
  return (
    `They call ${split.length} of ${called.length} races differently: ` +
    `${listed(names)}. A was right in ${right("a")} of those, and B in ` +
    `${right("b")}.${rest}`
  );
}
