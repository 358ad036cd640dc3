// Files for the reader to keep.
import { element } from "./dom.js";
import { fixed } from "./format.js";

export function download(words, suffix, blob) {
  const stem = words
    .filter(Boolean)
    .join("-")
    .replace(/[^\p{L}\p{N}_]+/gu, "-");
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${stem.replace(/^-/, "").slice(-120)}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Quoted, with an apostrophe before whatever a spreadsheet would run as a formula. */
function csvText(text) {
  const guard = /^\s*[=+\-@]|^[\t\r]/.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

/** Save records under these columns. Every line starts with the `facts`, by their titles. */
export function saveCsv(words, facts, columns, records) {
  const cell = (value, digits) =>
    typeof value === "number" ? fixed(value, digits) : value ? csvText(value) : "";
  const lines = records.map((record) => [
    ...Object.values(facts).map((value) => cell(value)),
    csvText(record.unit),
    ...columns.map((column) => cell(record[column.key], column.digits)),
  ]);
  const titles = [...Object.keys(facts), "Unit", ...columns.map((column) => column.title)];
  const text = [titles.map(csvText), ...lines].map((line) => `${line.join(",")}\r\n`).join("");
  // The mark at the start tells Excel that this is UTF-8.
  download(words, "csv", new Blob(["\ufeff", text], { type: "text/csv" }));
}
