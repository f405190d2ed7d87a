// The library: search, add, edit, review, delete with undo, import and export.

import { call, download, session, withQuery } from "../api.js";
import { badge, button, fill, fillList, h, handler, heading, problem, searchBox, toast } from "../dom.js";
import { t } from "../i18n.js";
import { editor } from "../parts/editor.js";
import { sqlBlock } from "../parts/sql.js";
import { askAfresh } from "./ask.js";

const PAGE_SIZE = 25;
const SHOWN_REJECTIONS = 100;

const shelfNames = () => ({
  all: t("All"),
  confirmed: t("Confirmed"),
  proposed: t("To review"),
  generated: t("Generated"),
  flagged: t("Flagged"),
});

export async function libraryView() {
  const query = { search: "", show: "all", offset: 0, limit: PAGE_SIZE };
  const [shelves, panel, list, pager] = [h("div.row.tabs"), h("div"), h("ul.card.list"), h("div.row.pager")];
  let latest = 0;

  async function load(change = {}) {
    Object.assign(query, change);
    const request = ++latest;
    const { examples, counts } = await call("GET", withQuery("examples", query));
    if (request !== latest) return;
    const total = counts[query.show];
    if (query.offset && query.offset >= total) return load({ offset: query.offset - PAGE_SIZE });
    const nothing = query.search || counts.all
      ? t("Nothing matches.")
      : t("No examples yet. Mark an answer as correct, and it appears here.");
    drawShelves(counts);
    fillList(list, examples, (example) => exampleRow(example, load), nothing);
    drawPager(total);
  }

  function drawShelves(counts) {
    const hadFocus = shelves.contains(document.activeElement);
    fill(shelves, Object.entries(shelfNames()).map(([show, name]) => {
      const tab = button([name, h("span.muted", counts[show])], () => load({ show, offset: 0 }), "quiet");
      tab.ariaPressed = show === query.show;
      return tab;
    }));
    if (hadFocus) shelves.querySelector("[aria-pressed=true]").focus();
  }

  function drawPager(total) {
    const [first, last] = [query.offset + 1, Math.min(query.offset + PAGE_SIZE, total)];
    fill(pager, total > PAGE_SIZE && [
      first > 1 && button(t("Previous"), () => load({ offset: query.offset - PAGE_SIZE })),
      h("span.muted", t("{0}–{1} of {2}", first, last, total)),
      last < total && button(t("Next"), () => load({ offset: last }))]);
  }

  async function add(pair) {
    await call("POST", "examples", pair);
    fill(panel);
    await load({ offset: 0 });
  }

  const picker = h("input", { type: "file", hidden: true, onchange: handler(async () => {
    await importFile(picker.files[0], panel);
    picker.value = "";
    await load({ offset: 0 });
  }) });
  const search = searchBox(t("Search questions and SQL"), ({ target }) =>
    load({ search: target.value, offset: 0 }).catch((error) => toast(error.message)));
  await load();
  return h("div.stack",
    h("div.row.spread",
      heading(t("Library"), t("Confirmed examples are reused at once, and guide the model.")),
      h("div.row",
        session.curates && [picker, button(t("Import"), () => picker.click()),
          button(t("Export"), () => download("GET", "examples/export"))],
        button(t("Add example"), () => fill(panel, h("div.card", editor({ question: "" }, add, () => fill(panel)))), "primary"))),
    panel, search, shelves, list, pager);
}

async function importFile(file, panel) {
  const show = (...content) => fill(panel, h("div.card.stack", { role: "status" }, content));
  show(h("p.muted", t("Importing {0}…", file.name)));
  try {
    const { added, notes, replaced, skipped, rejected } = await call("POST", withQuery("examples/import", { name: file.name }), file);
    show(
      h("p", t("Examples added: {0}. Notes added: {1}. Rows rejected: {2}.", added, notes, rejected.length)),
      replaced > 0 && h("p.warning", t("Questions already here that now have new SQL: {0}.", replaced)),
      Object.entries(skipped).map(([name, count]) => h("p.muted", t("Left out: {0} {1}.", count, name))),
      rejected.length > 0 && h("ul.remarks", rejected.slice(0, SHOWN_REJECTIONS).map(({ place, question, reason }) =>
        h("li", h("code", place), " ", question, " ", h("span.warning", reason)))));
  } catch (error) {
    show(problem(error.message));
  }
}

function exampleRow(example, reload) {
  const { id, question, sql, source, flag, author, replaces } = example;
  const row = h("li");
  const change = async (method, path, body) => {
    await call(method, path, body);
    await reload();
  };

  async function remove() {
    const removed = await call("DELETE", `examples/${id}`);
    toast(t("Deleted “{0}”", question), { label: t("Undo"), action: () => change("POST", "examples/restore", removed) });
    await reload();
  }

  const edit = () => fill(row, editor(example, (pair) => change("PUT", `examples/${id}`, pair), draw));

  function draw() {
    fill(row,
      h("div.row.spread",
        h("div", button(question, () => askAfresh(question), "question"), " ",
          source !== "confirmed" && badge(shelfNames()[source], source === "proposed" ? "warn" : "info"), " ",
          author && author !== "owner" && h("span.muted", t("by {0}", author))),
        session.curates && h("div.row.actions",
          (source !== "confirmed" || flag)
            && button(t("Confirm"), () => change("POST", `examples/${id}/confirm`, { question, sql }), "approve"),
          button(t("Edit"), edit, "quiet"),
          button(t("Delete"), remove, "quiet"))),
      sqlBlock(sql),
      replaces && [h("p.warning", t("Confirming it replaces this SQL:")), sqlBlock(replaces)],
      flag && h("p.warning", flag));
  }

  draw();
  return row;
}
