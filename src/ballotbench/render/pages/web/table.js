// Tables that sort by any column. An order is a column's key, with "-" before it to descend.
import { element } from "./dom.js";
import { cellText } from "./format.js";

const alphabet = new Intl.Collator("en", { numeric: true });

/** Rows that are set `apart`, and then those without a value, stay last in either direction. */
function sorted(rows, place, sign) {
  const compare = (a, b) => (typeof a === "string" ? alphabet.compare(a, b) : a - b);
  return rows.toSorted((first, second) => {
    const [a, b] = [first.values[place] ?? null, second.values[place] ?? null];
    const apart = Boolean(first.apart) - Boolean(second.apart);
    return apart || (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b));
  });
}

function classOf(column) {
  return column.key === "name" ? "name" : "";
}

/**
 * Fill `holder`, and give the rows as sorted. Each has `cells` to show and `values` to sort by.
 * An `order` that names no column gives way to `usual`.
 */
export function showTable(holder, { columns, rows, order, usual, onSort }) {
  const placeOf = (text) => columns.findIndex(({ key }) => key === text?.replace(/^-/, ""));
  const used = placeOf(order) < 0 ? usual : order;
  const [place, descending] = [placeOf(used), used.startsWith("-")];
  const headings = columns.map((column, index) => {
    const onclick = () => {
      onSort(index === place && !descending ? `-${column.key}` : column.key);
      holder.querySelectorAll("thead button")[index].focus();
    };
    const ariaSort = index === place ? ["ascending", "descending"][Number(descending)] : null;
    const properties = { scope: "col", title: column.hint ?? "", className: classOf(column) };
    return element("th", { ...properties, ariaSort }, element("button", { onclick }, column.title));
  });
  const shown = sorted(rows, place, descending ? -1 : 1);
  const body = element("tbody", {});
  for (const row of shown) {
    const cells = row.cells.map((cell, n) =>
      element("td", { className: classOf(columns[n]) }, cell),
    );
    body.append(element("tr", { className: row.kind ?? "" }, ...cells));
  }
  const head = element("thead", {}, element("tr", {}, ...headings));
  holder.dataset.order = used;
  holder.replaceChildren(element("table", {}, head, body));
  return shown;
}

export function recordRow(record, columns) {
  return {
    record,
    cells: columns.map((column) => cellText(record, column)),
    values: columns.map((column) => record[column.key]),
  };
}
