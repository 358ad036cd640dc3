// Tables that sort by any column. An order is a column's key, with "-" before it to descend.
import { element } from "./dom.js";
import { cellText } from "./format.js";
import { hintSideways } from "./sideways.js";

const alphabet = new Intl.Collator("en", { numeric: true });

/** Compare two values for sorting. A missing value comes last in either direction. */
function compareValues(a, b, descending) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const ascending = typeof a === "string" ? alphabet.compare(a, b) : a - b;
  return descending ? -ascending : ascending;
}

/** Return the rows sorted by the column at this position. Those that are set `apart` stay last. */
function sortedRows(rows, position, descending) {
  const sortValue = (row) => row.values[position] ?? null;
  return rows.toSorted((first, second) => {
    if (Boolean(first.apart) !== Boolean(second.apart)) return first.apart ? 1 : -1;
    // Their figures are of different races, so they also keep their own order.
    if (first.apart) return 0;
    return compareValues(sortValue(first), sortValue(second), descending);
  });
}

/** Return the position of the column that an order names, or -1 if there is no such column. */
function positionOf(order, columns) {
  const key = order?.startsWith("-") ? order.slice(1) : order;
  return columns.findIndex((column) => column.key === key);
}

/** Return the CSS class of a column's cells. Only the column of names has a style of its own. */
function classOf(column) {
  return column.key === "name" ? "name" : "";
}

/** Return a column's heading. `ariaSort` tells a screen reader if the table is sorted by it. */
function headingCell(column, ariaSort, onclick) {
  const properties = { scope: "col", title: column.hint ?? "", className: classOf(column) };
  return element("th", { ...properties, ariaSort }, element("button", { onclick }, column.title));
}

function rowElement(row, columns) {
  const cells = row.cells.map((cell, position) =>
    element("td", { className: classOf(columns[position]) }, cell),
  );
  return element("tr", { className: row.kind ?? "" }, ...cells);
}

/**
 * Draw a sorted table in `holder`, and return the rows in the order shown.
 *
 * Each row has `cells` to show and `values` to sort by. If `order` names no column, the `usual`
 * order is used. A click on a heading calls `onSort` with the new order.
 */
export function showTable(holder, { columns, rows, order, usual, onSort }) {
  const usedOrder = positionOf(order, columns) < 0 ? usual : order;
  const sortedPosition = positionOf(usedOrder, columns);
  const descending = usedOrder.startsWith("-");
  const direction = descending ? "descending" : "ascending";

  const headings = columns.map((column, position) => {
    const isSorted = position === sortedPosition;
    return headingCell(column, isSorted ? direction : null, () => {
      onSort(isSorted && !descending ? `-${column.key}` : column.key);
      // Sorting has replaced the table, so the focus moves to the new copy of this button.
      holder.querySelectorAll("thead button")[position].focus();
    });
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  const shownRows = sortedRows(rows, sortedPosition, descending);
  const body = element("tbody", {});
  for (const row of shownRows) body.append(rowElement(row, columns));

  holder.dataset.order = usedOrder;
  holder.replaceChildren(element("table", {}, head, body));
  hintSideways(holder);
  return shownRows;
}

/** Return whether `showTable` found the column that this order names. */
export const isSortedBy = (holder, order) => holder.dataset.order === order;

/** Return a record of plain values as a row for `showTable`. */
export function recordRow(record, columns) {
  return {
    record,
    cells: columns.map((column) => cellText(record, column)),
    values: columns.map((column) => record[column.key]),
  };
}
