// Figures as text.

/** To so many decimals. What rounds to zero has no sign. */
export function fixed(value, digits, signed = false) {
  const size = Math.abs(value).toFixed(digits);
  if (Number(size) === 0) return size;
  return `${value < 0 ? "-" : "+".repeat(signed)}${size}`;
}

/** A simulated chance, which is never shown as certain. */
export function percent(chance, digits = 0) {
  const least = 10 ** -digits;
  if (100 * chance < least) return `<${least.toFixed(digits)}%`;
  if (100 * chance > 100 - least) return `>${(100 - least).toFixed(digits)}%`;
  return `${(100 * chance).toFixed(digits)}%`;
}

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** A record's cell in a column that Python described. */
export function cellText(record, column) {
  const value = record[column.text ?? column.key] ?? "";
  return typeof value === "number" ? fixed(value, column.digits, column.signed) : value;
}
