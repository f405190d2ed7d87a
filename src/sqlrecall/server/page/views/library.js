// The library: search, add, edit, review, delete, put back, import and export.

import { call, download, session, withQuery } from "../api.js";
import { badge, button, disclosure, fill, fillList, h, handler, heading, problem, searchBox, toast } from "../dom.js";
import { t } from "../i18n.js";
import { editor } from "../parts/editor.js";
import { sqlBlock } from "../parts/sql.js";
import { correctionOffer, tellReplaced, versionList } from "../parts/versions.js";
import { askAfresh } from "./ask.js";

const PAGE_SIZE = 25;
const SHOWN_ROWS = 100;

const tabNames = () => ({
  all: t("All"),
  confirmed: t("Confirmed"),
  proposed: t("To review"),
  generated: t("Generated"),
  flagged: t("Flagged"),
});

export async function libraryView() {
  const query = { search: "", show: "all", offset: 0, limit: PAGE_SIZE };
  const [tabs, panel, list, pager] = [h("div.row.tabs"), h("div"), h("ul.card.list"), h("div.row.pager")];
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
    drawTabs(counts);
    fillList(list, examples, (example) => exampleRow(example, load, panel), nothing);
    drawPager(total);
  }

  function drawTabs(counts) {
    const hadFocus = tabs.contains(document.activeElement);
    fill(tabs, Object.entries(tabNames()).map(([show, name]) => {
      const tab = button([name, h("span.muted", counts[show])], () => load({ show, offset: 0 }), "quiet");
      tab.ariaPressed = show === query.show;
      return tab;
    }));
    if (hadFocus) tabs.querySelector("[aria-pressed=true]").focus();
  }

  function drawPager(total) {
    const [first, last] = [query.offset + 1, Math.min(query.offset + PAGE_SIZE, total)];
    fill(pager, total > PAGE_SIZE && [
      first > 1 && button(t("Previous"), () => load({ offset: query.offset - PAGE_SIZE })),
      h("span.muted", t("{0}–{1} of {2}", first, last, total)),
      last < total && button(t("Next"), () => load({ offset: last }))]);
  }

  async function add(pair) {
    const saved = await call("POST", "examples", pair);
    fill(panel, correctionOffer(saved, load));
    tellReplaced("examples", saved, () => load());
    await load({ offset: 0 });
  }

  const showDeleted = async () =>
    fill(panel, h("div.card", await versionList("examples", null, () => load().then(showDeleted))));

  const picker = h("input", { type: "file", hidden: true, onchange: handler(async () => {
    await importFile(picker.files[0], panel, load);
    picker.value = "";
  }) });
  const search = searchBox(t("Search questions and SQL"), ({ target }) =>
    load({ search: target.value, offset: 0 }).catch((error) => toast(error.message)));
  await load();
  return h("div.stack",
    h("div.row.spread",
      heading(t("Library"), t("Confirmed examples are reused at once, and guide the model.")),
      h("div.row",
        session.curates && [picker, button(t("Import"), () => picker.click()),
          button(t("Export"), () => download("GET", "examples/export")), button(t("Deleted"), showDeleted)],
        button(t("Add example"), () => fill(panel, h("div.card", editor({ question: "" }, add, () => fill(panel)))), "primary"))),
    panel, search, tabs, list, pager);
}

async function importFile(file, panel, reload, overwrite = false) {
  const show = (...content) => fill(panel, h("div.card.stack", { role: "status" }, content));
  show(h("p.muted", t("Importing {0}…", file.name)));
  try {
    const report = await call("POST", withQuery("examples/import", { name: file.name, overwrite }), file);
    const { added, notes, changed, unchanged, flagged, changes, outdated, skipped, rejected } = report;
    const rows = (list, remark) => list.length > 0 && h("ul.remarks", list.slice(0, SHOWN_ROWS).map((row) =>
      h("li", h("code", row.place), " ", row.question, " ", h("span.warning", remark(row)))));
    show(
      h("p", t("Examples added: {0}. Notes added: {1}. Changed: {2}. Unchanged: {3}. Rows rejected: {4}.",
        added, notes, changed, unchanged, rejected.length)),
      flagged > 0 && h("p.warning", t("Examples flagged for review: {0}.", flagged)),
      Object.entries(skipped).map(([name, count]) => h("p.muted", t("Left out: {0} {1}.", count, name))),
      rows(rejected, (row) => row.reason),
      rows(changes, (row) => t("This replaces “{0}”", row.was)),
      outdated.length > 0 && [
        h("p.warning", t("Left out, since the library has newer work: {0}.", outdated.length)),
        rows(outdated, (row) => row.reason),
        h("div", button(t("Take them all the same"), () => importFile(file, panel, reload, true)))]);
    await reload({ offset: 0 });
  } catch (error) {
    show(problem(error.message));
  }
}

function exampleRow(example, reload, panel) {
  const { id, question, sql, source, flag, author, replaces, out_of_use } = example;
  let { version } = example;
  const row = h("li");
  const change = async (method, path, body) => {
    const changed = await call(method, path, body);
    await reload();
    return changed;
  };

  async function remove() {
    await call("DELETE", withQuery(`examples/${id}`, { version }));
    toast(t("Deleted “{0}”", question), { label: t("Undo"), action: () => change("POST", `examples/${id}/revert`, {}) });
    await reload();
  }

  /** After a conflict the other person's version is shown, and saving again replaces it. */
  async function save(pair) {
    try {
      await change("PUT", `examples/${id}`, { ...pair, version });
    } catch (error) {
      if (error.status !== 409) throw error;
      const { item, by, removed } = (await call("GET", `examples/${id}/versions`)).at(-1);
      version = item.version;
      throw Object.assign(error, { details: !removed && [
        h("p", t("{0} saved this. Save again to replace it.", by)), h("b", item.question), sqlBlock(item.sql)] });
    }
  }

  const edit = () => fill(row, editor(example, save, () => (version === example.version ? draw() : reload())));

  async function confirm() {
    const offer = correctionOffer(await change("POST", `examples/${id}/confirm`, { question, sql }), reload);
    if (offer) fill(panel, offer);
  }

  function draw() {
    fill(row,
      h("div.row.spread",
        h("div", button(question, () => askAfresh(question), "question"), " ",
          source !== "confirmed" && badge(tabNames()[source], source === "proposed" ? "warn" : "info"), " ",
          author && author !== "owner" && h("span.muted", t("by {0}", author))),
        session.curates && h("div.row.actions",
          (source !== "confirmed" || flag)
            && button(t("Confirm"), confirm, "approve"),
          button(t("Edit"), edit, "quiet"),
          button(t("Delete"), remove, "quiet"))),
      sqlBlock(sql),
      replaces && [h("p.warning", t("Confirming it replaces this SQL:")), sqlBlock(replaces)],
      out_of_use && h("p.warning", t("Out of use: it may name something that is excluded.")),
      flag && h("p.warning", flag),
      session.curates && version > 1 && disclosure(t("Versions"), () => versionList("examples", id, reload)));
  }

  draw();
  return row;
}
