// Where two entries differ in one election. The first is called A, and the second B.
import { listed } from "./format.js";

const MOST_NAMED = 20;
const MEASURES = {
  share: { noun: "two-party share", scale: 1 },
  win_prob: { noun: "chance", scale: 100 },
};

/** A record for each race that both forecast, with the gap in shares or else in chances. */
export function pairRaces(first, second) {
  const theirs = new Map(second.map((record) => [record.unit, record]));
  const pairs = first.filter(({ unit }) => theirs.has(unit)).map((a) => [a, theirs.get(a.unit)]);
  const both = (key, pair) => pair.every((record) => record[key] !== null);
  const key = Object.keys(MEASURES).find((one) => pairs.some((pair) => both(one, pair)));
  const records = pairs.map(([a, b]) => {
    const gap = key && both(key, [a, b]) ? MEASURES[key].scale * (a[key] - b[key]) : null;
    const sides = Object.entries({ a, b }).flatMap(([side, record]) =>
      ["share", "win_prob", "chance", "favourite", "call"].map((f) => [`${side}_${f}`, record[f]]),
    );
    const { unit, name, actual } = a;
    return { unit, name, actual, gap, size: gap && Math.abs(gap), ...Object.fromEntries(sides) };
  });
  return { key, noun: MEASURES[key]?.noun, records };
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
    ...each("win_prob", "chance", { digits: 3, text: "chance" }),
    ...each("favourite", "favourite", {}),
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
  return (
    `They call ${split.length} of ${called.length} races differently: ` +
    `${listed(names)}. A was right in ${right("a")} of those, and B in ` +
    `${right("b")}.`
  );
}
