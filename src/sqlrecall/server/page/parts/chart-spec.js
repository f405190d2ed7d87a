// Chooses a chart from a result's columns, and states it in Vega-Lite.

import { cellText } from "../exact.js";
import { cellWriter, isNumeric } from "./table.js";

const ID_NAME = /(^|[_\s])(id|ID|Id)$|[a-z]I[dD]$|编号$/;
const PERIOD_NAME = /(^|_)(year|month|quarter|week|day|hour)$|^年$|年份|年度|^月$|月份|季度/i;
const DATE_TEXT = /^(19|20)\d\d(-(\d\d|Q\d)|$)/;
const DAY_TEXT = /^\d{4}-\d\d-\d\d/;
const DAY = 24 * 60 * 60 * 1000;
const MAX_BARS = 30;
const MAX_SERIES = 8;
const MAX_TIME_LABELS = 60;
const COLOURS = ["#14a394", "#6b7fd7", "#e8a33d", "#dc6b7f", "#52aee0", "#a078cf", "#8db354", "#98a1ad"];

const distinct = (rows, ...columns) =>
  new Set(rows.map((row) => cellText(columns.map((column) => row[column])))).size;

function roleOf({ columns, types, rows }, column) {
  const dated = rows.every((row) => row[column] === null || DATE_TEXT.test(cellText(row[column])));
  if (types[column] === "time" || PERIOD_NAME.test(columns[column])) return "time";
  if (!isNumeric(types[column])) return dated ? "time" : "label";
  return ID_NAME.test(columns[column]) ? "id" : "measure";
}

/** { kind, x, y, series } with columns by position, or null if there is nothing to draw. */
export function chooseChart(result) {
  const { rows, columns, types } = result;
  const all = columns.map((_, column) => column);
  const [times, labels, ids, measures] = ["time", "label", "id", "measure"].map((role) =>
    all.filter((column) => roleOf(result, column) === role));
  const y = measures.at(-1) ?? all.findLast((column) => isNumeric(types[column]));
  if (y === undefined || rows.length < 2 || columns.length < 2) return null;
  const x = [...times, ...labels, ...ids, ...all].find((column) => column !== y);
  const unfitting = { kind: "none", x, y, series: -1 };
  // A wide result is a list of records, not a summary.
  if (!measures.length || columns.length > 4) return unfitting;
  if (measures.includes(x)) return { ...unfitting, kind: "scatter" };

  // Marks that share a place would be stacked into a sum that nobody asked for.
  const splits = (column) => column !== x && distinct(rows, column) <= MAX_SERIES
    && distinct(rows, x, column) === rows.length;
  const series = distinct(rows, x) === rows.length ? -1 : [...labels, ...times].find(splits);
  if (series === undefined) return unfitting;
  if (times.includes(x) && !(labels.length && series < 0)) return { kind: "line", x, y, series };
  const label = series < 0 ? labels[0] ?? x : x;
  const fits = rows.length <= MAX_BARS && distinct(rows, label, series) === rows.length;
  return fits ? { kind: "bar", x: label, y, series } : unfitting;
}

/** Fields have our own names, so a column's name or value is never part of an expression. */
export function chartSpec(result, { kind, x, y, series }, width) {
  const { rows, columns, types } = result;
  const numericX = isNumeric(types[x]) && (kind === "line" || kind === "scatter");
  const shown = [x, series, y].filter((column) => column >= 0);
  const writers = shown.map((column) => cellWriter(result, column));
  const values = rows.filter((row) => row[y] !== null).map((row, order) => ({
    x: numericX && row[x] !== null ? Number(row[x]) : cellText(row[x]),
    y: Number(row[y]),
    series: series >= 0 ? cellText(row[series]) : "",
    tip: shown.map((column, i) => `${columns[column]}: ${writers[i](row[column])}`).join("\n"),
    order,
  }));
  const measure = { field: "y", type: "quantitative", title: columns[y], axis: { tickCount: 5 } };
  const label = { field: "x", type: "nominal", title: columns[x], sort: null };
  const along = { ...label, sort: "ascending", ...scaleAlong(result, x, values, numericX) };
  const bars = distinct(rows, x) * (series >= 0 ? distinct(rows, series) : 1);
  const charts = {
    bar: {
      mark: { type: "bar", cornerRadiusEnd: 3 },
      height: Math.min(bars * (series >= 0 ? 14 : 26), 800),
      encoding: { y: { ...label, title: null }, x: measure, ...(series >= 0 && { yOffset: { field: "series" } }) },
    },
    line: { mark: { type: "line", point: distinct(rows, x) <= MAX_TIME_LABELS }, encoding: { x: along, y: measure } },
    scatter: { mark: { type: "circle", size: 60 }, encoding: { x: along, y: measure } },
    pie: {
      mark: { type: "arc", innerRadius: 60 },
      encoding: { theta: { field: "y", type: "quantitative" }, color: label, order: { field: "order" } },
    },
  };
  const { mark, encoding, height = 220 } = charts[kind];
  const colour = series >= 0 && { color: { field: "series", type: "nominal", title: columns[series] } };
  return {
    data: { values },
    mark,
    encoding: { ...colour, ...encoding, tooltip: { field: "tip" } },
    width: kind === "pie" ? Math.min(width, 440) : width,
    height,
    autosize: { type: "fit-x", contains: "padding" },
    background: "transparent",
    config: {
      aria: false,
      font: getComputedStyle(document.body).fontFamily,
      view: { stroke: null },
      mark: { color: COLOURS[0] },
      range: { category: COLOURS },
      scale: { bandPaddingInner: 0.3 },
      axis: { domain: false, ticks: false, labelPadding: 8, labelFontSize: 12, labelLimit: width / 3, titleFontWeight: 500 },
      legend: { labelFontSize: 12, titleFontWeight: 500 },
    },
  };
}

function scaleAlong(result, x, values, numeric) {
  const isTime = roleOf(result, x) === "time";
  if (numeric && !isTime) return { type: "quantitative", scale: { zero: false }, axis: { tickCount: 6 } };
  const times = values.map((value) => Date.parse(value.x));
  const dated = isTime && !numeric && times.length > 0 && !times.some(Number.isNaN);
  // Days stand on a time axis, where a missing one leaves a gap. So do many months.
  if (dated && (values.every((value) => DAY_TEXT.test(value.x)) || distinct(result.rows, x) > MAX_TIME_LABELS)) {
    // A date with no time of day is read as UTC, and so has to be shown as UTC.
    const [type, format] = values[0].x.includes(":") ? ["time", "%Y-%m-%d %H:%M"] : ["utc", "%Y-%m-%d"];
    const days = times.reduce((most, time) => Math.max(most, Math.abs(time - times[0])), DAY) / DAY;
    const tickCount = type === "utc" ? Math.min(days, 6) : 6;
    return { type: "temporal", scale: { type }, axis: { format, tickCount, grid: false, labelOverlap: true } };
  }
  return { type: "ordinal", axis: { labelAngle: 0, labelOverlap: true, labelSeparation: 12 } };
}
