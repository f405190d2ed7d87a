// The database's tables, and the glossary of the team's own words.

import { call, session, withQuery } from "../api.js";
import { badge, button, disclosure, field, fill, fillList, h, handler, heading, searchBox, select, toast } from "../dom.js";
import { t } from "../i18n.js";
import { tellFlagged, tellReplaced, versionList } from "../parts/versions.js";
import { warningList } from "../parts/table.js";

const SHOWN_TABLES = 200;

const kindNames = () => ({
  term: t("Term"),
  rule: t("Rule"),
  description: t("Description"),
  join: t("Join"),
  documentation: t("Documentation"),
  metric: t("Metric"),
  filter: t("Filter"),
  labels: t("Labels"),
  name: t("Other names"),
});
const fullName = (table) => (table.schema ? `${table.schema}.${table.bare_name}` : table.bare_name);

export async function schemaView() {
  const [tables, notes, deleted] = [h("div.card.tables"), h("ul.card.list"), h("div")];
  const search = searchBox(t("Search tables, columns and terms"), draw);
  let schema;

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const has = (...texts) => texts.some((text) => text.toLowerCase().includes(wanted));
    const foundTables = schema.tables.filter((table) =>
      has(fullName(table), table.comment) || table.columns.some((column) => has(column.name, column.comment)));
    const foundNotes = schema.notes.filter((note) => has(note.subject, note.text));
    fill(tables,
      foundTables.slice(0, SHOWN_TABLES).map((table) => tableEntry(table, schema.keys)),
      foundTables.length > SHOWN_TABLES && h("p.empty", t("Search to find the other {0}.", foundTables.length - SHOWN_TABLES)),
      !foundTables.length && h("p.empty", t("Nothing matches.")));
    if (foundTables.length && (!wanted || foundTables.length <= 3)) tables.firstChild.open = true;
    const nothing = wanted ? t("Nothing matches.") : t("Nothing yet. Say what your team's words mean, and answers will follow.");
    fillList(notes, foundNotes, (note) => noteRow(note, change, load), nothing);
  }

  async function load() {
    schema = await call("GET", "schema");
    fill(deleted, session.curates && disclosure(t("Deleted"), () => versionList("notes", null, load)));
    draw();
  }

  async function change(method, path, body) {
    const note = await call(method, path, body);
    tellReplaced("notes", note, load);
    tellFlagged(note);
    await load();
  }

  /** Replaces only the version that is shown. After a conflict, the newer one is. */
  async function save(note) {
    const same = ({ kind, subject }) => kind === note.kind && subject.toLowerCase() === note.subject.trim().toLowerCase();
    const shown = note.subject && note.kind !== "join" && schema.notes.find((other) => other.source === "confirmed" && same(other));
    try {
      await change("POST", "notes", shown ? { ...note, version: shown.version } : note);
    } catch (error) {
      if (error.status === 409) await load();
      throw error;
    }
  }

  await load();
  return h("div.stack",
    heading(t("Schema"), t("What you can ask about, and what your words mean.")),
    warningList(schema.notices.map((notice) => notice.text)),
    search,
    h("div.columns",
      h("section.stack", h("h2", t("Tables")), tables),
      h("section.stack", h("h2", t("Glossary")), notes, session.curates && noteForm(save), deleted)));
}

function tableEntry(table, keys) {
  const name = fullName(table);
  const joinsFrom = (column) => keys.filter((key) => key.table === name && key.columns.includes(column));
  const line = (column) => h("li",
    h("div.row.spread",
      h("span", h("code", column.name), " ",
        table.primary_key.includes(column.name) && badge(t("Key")),
        joinsFrom(column.name).map((key) => h("span.muted", ` → ${key.target}`))),
      h("span.muted.type", column.type.toLowerCase())),
    column.comment && h("p.muted", column.comment));
  return disclosure(
    [h("b", name), table.is_view && badge(t("View")), h("span.muted", t("{0} columns", table.columns.length))],
    () => [table.comment && h("p", table.comment), h("ul", table.columns.map(line))]);
}

function noteRow(note, change, reload) {
  const { id, kind, subject, text, time, source, version } = note;
  async function remove() {
    await change("DELETE", withQuery(`notes/${id}`, { version }));
    const undo = { label: t("Undo"), action: () => change("POST", `notes/${id}/revert`, {}) };
    toast(t("Deleted “{0}”", subject || text.slice(0, 60)), undo);
  }
  return h("li",
    h("div.row.spread",
      h("div", subject && h("b", subject, " "), badge(kindNames()[kind]), " ",
        source === "proposed" && badge(t("To review"), "warn")),
      session.curates && h("div.row.actions",
        source !== "confirmed" && button(t("Confirm"), () => change("POST", `notes/${id}/confirm`), "approve"),
        button(t("Delete"), remove, "quiet"))),
    h("p.prose", text),
    time && h("p.muted", t("Time column"), " ", h("code", time)),
    session.curates && version > 1 && disclosure(t("Versions"), () => versionList("notes", id, reload)));
}

function noteForm(save) {
  const hints = {
    term: [t("revenue"), "SUM(total - refund)"],
    rule: ["", t("Leave out test accounts.")],
    description: ["orders.status", t("3 means shipped.")],
    join: ["orders.buyer", "customer.id"],
    documentation: ["", t("Our financial year starts in April.")],
    metric: [t("revenue"), "SELECT SUM(total) FROM orders"],
    filter: ["orders", "deleted_at IS NULL"],
    labels: ["orders.status", t("3 = shipped; 9 = cancelled")],
    name: ["customers", t("client, account")],
  };
  const subject = h("input");
  const text = h("textarea", { rows: 2, required: true });
  const subjectField = field(t("Name"), subject);
  const time = h("input", { placeholder: "orders.placed_at" });
  const timeField = field(t("Time column"), time);
  const kind = select(t("Kind"), Object.entries(kindNames()), "term", fitKind);

  function fitKind() {
    [subject.placeholder, text.placeholder] = hints[kind.value];
    subject.required = Boolean(subject.placeholder);
    subjectField.hidden = !subject.required;
    timeField.hidden = kind.value !== "metric";
  }

  const onsubmit = handler(async () => {
    await save({
      kind: kind.value, subject: subject.required ? subject.value : "", text: text.value, time: timeField.hidden ? "" : time.value });
    subject.value = text.value = time.value = "";
  });
  fitKind();
  return h("form.card.stack", { onsubmit },
    h("div.row.fields", field(t("Kind"), kind), subjectField),
    field(t("Meaning"), text),
    timeField,
    h("div", h("button", t("Add to the glossary"))));
}
