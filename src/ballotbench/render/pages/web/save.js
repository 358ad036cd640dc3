// Files for the reader to keep. Each says what it holds, since it is read apart from the page.
import { data } from "./data.js";
import { element } from "./dom.js";
import { fixed } from "./format.js";

// A file's name may have 255 bytes, and a letter can take several.
const LONGEST_WORD = 48;
const LONGEST_STEM = 200;

function fileStem(words) {
  const parts = [data.office.name, ...words].filter(Boolean);
  const joined = parts.map((word) => [...word].slice(0, LONGEST_WORD).join("")).join("-");
  const stem = joined.replace(/[^\p{L}\p{N}_]+/gu, "-");
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(LONGEST_STEM));
  return stem.slice(0, read);
}

/** Save a file, which is named after the office and these words. */
export function download(words, suffix, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${fileStem(words)}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Quoted, with an apostrophe before whatever a spreadsheet would run as a formula. */
function csvText(text) {
  const guard = /^\s*[=+\-@]|^[\t\r]/.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

function csvCell(value, column) {
  if (typeof value === "number") return fixed(value, column.savedDigits ?? column.digits);
  return value ? csvText(value) : "";
}

/**
 * Save records under these columns. As for a chart, `about.file` names the file.
 *
 * Every line starts with the office and those of `about.facts` that have a value, by their titles.
 * It ends with `about.source`, which says in sentences all that qualifies the figures.
 */
export function saveCsv(about, columns, records) {
  const facts = Object.entries({ Office: data.office.name, ...about.facts }).filter(
    ([, value]) => value,
  );
  const lines = records.map((record) => [
    ...facts.map(([, value]) => csvText(value)),
    csvText(record.unit),
    ...columns.map((column) => csvCell(record[column.key], column)),
    csvText(about.source),
  ]);
  const titles = [
    ...facts.map(([title]) => title),
    "Unit",
    ...columns.map((column) => column.title),
    "Notes",
  ];
  const text = [titles.map(csvText), ...lines].map((line) => `${line.join(",")}\r\n`).join("");
  // The mark at the start tells Excel that this is UTF-8.
  download(about.file, "csv", new Blob(["\ufeff", text], { type: "text/csv" }));
}
