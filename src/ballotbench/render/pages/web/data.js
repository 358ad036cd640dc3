// What Python worked out. A value that several views share is kept once, in the pool.
import { $ } from "./dom.js";
import { inflate } from "./inflate.js";

export const data = JSON.parse($("#data").textContent);
const carried = JSON.parse($("#pool").textContent);
export const pool = typeof carried === "string" ? await inflate(carried).json() : carried;

const opened = new Map();

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

function records(places) {
  const [names, ...columns] = places.map((place) => pool[place]);
  return columns[0].map((_, row) =>
    Object.fromEntries(names.map((name, place) => [name, columns[place][row]])),
  );
}

/** A view with its values from the pool, and its tables as records. */
export function openView(pooled) {
  if (!opened.has(pooled)) {
    opened.set(pooled, {
      captions: mapValues(pooled.captions, (places) => {
        const [title, note, chart] = places.map((place) => pool[place]);
        return { title, note, chart };
      }),
      tables: mapValues(pooled.tables, records),
      figures: pooled.figures.map(([value, label]) => [pool[label], value]),
      notes: pool[pooled.notes],
      columns: pool[pooled.columns],
    });
  }
  return opened.get(pooled);
}
