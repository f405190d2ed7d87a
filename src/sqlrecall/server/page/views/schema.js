// The database's tables, and the glossary of the team's own words.

import { call, session } from "../api.js";
import { badge, button, disclosure, field, fill, fillList, h, handler, heading, searchBox, select, toast } from "../dom.js";
import { t } from "../i18n.js";
import { warningList } from "../parts/table.js";

const SHOWN_TABLES = 200;

const kindNames = () => ({
  term: t("Term"),
  rule: t("Rule"),
  description: t("Description"),
  join: t("Join"),
  documentation: t("Documentation"),
});
const fullName = (table) => (table.schema ? `${table.schema}.${table.bare_name}` : table.bare_name);

export async function schemaView() {
  const [tables, notes] = [h("div.card.tables"), h("ul.card.list")];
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
    fillList(notes, foundNotes, (note) => noteRow(note, change), nothing);
  }

  async function load() {
    schema = await call("GET", "schema");
    draw();
  }

  async function change(method, path, body) {
    await call(method, path, body);
    await load();
  }

  await load();
  return h("div.stack",
    heading(t("Schema"), t("What you can ask about, and what your words mean.")),
    warningList(schema.notices.map((notice) => notice.text)),
    search,
    h("div.columns",
      h("section.stack", h("h2", t("Tables")), tables),
      h("section.stack", h("h2", t("Glossary")), notes, session.curates && noteForm(change))));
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

function noteRow(note, change) {
  const { id, kind, subject, text, source } = note;
  async function remove() {
    await change("DELETE", `notes/${id}`);
    // Adding a note confirms it, so a proposal that was turned down has no undo.
    const undo = source === "confirmed" && { label: t("Undo"), action: () => change("POST", "notes", note) };
    toast(t("Deleted “{0}”", subject || text.slice(0, 60)), undo);
  }
  return h("li",
    h("div.row.spread",
      h("div", subject && h("b", subject, " "), badge(kindNames()[kind]), " ",
        source === "proposed" && badge(t("To review"), "warn")),
      session.curates && h("div.row.actions",
        source !== "confirmed" && button(t("Confirm"), () => change("POST", `notes/${id}/confirm`), "approve"),
        button(t("Delete"), remove, "quiet"))),
    h("p.prose", text));
}

function noteForm(change) {
  const hints = {
    term: [t("revenue"), "SUM(total - refund)"],
    rule: ["", t("Leave out test accounts.")],
    description: ["orders.status", t("3 means shipped.")],
    join: ["orders.buyer", "customer.id"],
    documentation: ["", t("Our financial year starts in April.")],
  };
  const subject = h("input");
  const text = h("textarea", { rows: 2, required: true });
  const subjectField = field(t("Name"), subject);
  const kind = select(t("Kind"), Object.entries(kindNames()), "term", fitKind);

  function fitKind() {
    [subject.placeholder, text.placeholder] = hints[kind.value];
    subject.required = Boolean(subject.placeholder);
    subjectField.hidden = !subject.required;
  }

  const onsubmit = handler(async () => {
    await change("POST", "notes", { kind: kind.value, subject: subject.required ? subject.value : "", text: text.value });
    subject.value = text.value = "";
  });
  fitKind();
  return h("form.card.stack", { onsubmit },
    h("div.row.fields", field(t("Kind"), kind), subjectField),
    field(t("Meaning"), text),
    h("div", h("button", t("Add to the glossary"))));
}
