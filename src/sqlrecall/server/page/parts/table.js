// Rows as a sortable table.

import { button, fill, h } from "../dom.js";
import { cellText, compareNumbers } from "../exact.js";
import { language, t } from "../i18n.js";

const PAGE_ROWS = 200;
const LONG_TEXT = 40;
const FLOAT_DIGITS = 15; // Any digit after these is noise from binary arithmetic.
const ALIGNED_PLACES = 4;

export const isNumeric = (type) => type === "exact" || type === "float";

/** How to write one column's cells. Exact numbers keep every digit. */
export function cellWriter({ rows, types }, column) {
  if (types[column] !== "float") return cellText;
  const short = (value) =>
    /\.\d/.test(String(value)) ? String(Number(Number(value).toPrecision(FLOAT_DIGITS))) : String(value);
  const placesOf = (text) => (text.includes("e") ? Infinity : text.split(".")[1]?.length ?? 0);
  const places = rows.reduce((most, row) => Math.max(most, placesOf(short(row[column]))), 0);
  return (value) => {
    const [whole, fraction = ""] = short(value).split(".");
    const aligned = places > 0 && places <= ALIGNED_PLACES && /\d$/.test(whole);
    return aligned ? `${whole}.${fraction.padEnd(places, "0")}` : short(value);
  };
}

function sortedRows({ rows, types }, column, direction) {
  const collator = new Intl.Collator(language, { numeric: true });
  const compare = isNumeric(types[column])
    ? compareNumbers
    : (a, b) => collator.compare(cellText(a), cellText(b));
  return [...rows].sort(({ [column]: a }, { [column]: b }) =>
    a === null || b === null ? (a === null) - (b === null) : direction * compare(a, b));
}

export function resultTable(result) {
  const writers = result.columns.map((_, column) => cellWriter(result, column));
  const kinds = result.types.map((type) => (isNumeric(type) ? "number" : "text"));
  const body = h("tbody");
  let rows = result.rows;

  function cell(value, column) {
    if (value === null) return h(`td.null.${kinds[column]}`, "NULL");
    const text = writers[column](value);
    if (kinds[column] === "number") return h("td.number", { title: cellText(value) }, text);
    return h(text.length > LONG_TEXT ? "td.long" : "td", text);
  }

  function draw(count) {
    const more = button(t("Show more"), () => draw(count + 5 * PAGE_ROWS), "quiet");
    fill(body,
      rows.slice(0, count).map((row) => h("tr", row.map(cell))),
      rows.length > count && h("tr", h("td", { colSpan: kinds.length }, more)));
  }

  function sortBy(column) {
    const direction = heads[column].ariaSort === "ascending" ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].ariaSort = direction > 0 ? "ascending" : "descending";
    rows = sortedRows(result, column, direction);
    draw(PAGE_ROWS);
  }

  const heads = result.columns.map((name, column) =>
    h(`th.${kinds[column]}`, { scope: "col" }, button(name, () => sortBy(column))));
  draw(PAGE_ROWS);
  const single = rows.length === 1 && kinds.length === 1 && cellText(rows[0][0]).length <= LONG_TEXT;
  return h(single ? "div.single" : "div.grid", h("table", h("thead", h("tr", heads)), body));
}

export const warningList = (texts) =>
  texts.length > 0 && h("ul.warnings", { ariaLabel: t("Warnings") }, texts.map((text) => h("li", text)));

export function rowCount({ rows, truncated }) {
  if (truncated) return h("span.warning", t("Only the first {0} rows are shown.", rows.length));
  return h("span.muted", rows.length === 1 ? t("1 row") : t("{0} rows", rows.length));
}
