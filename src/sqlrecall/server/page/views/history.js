// The signed-in person's own questions.

import { call } from "../api.js";
import { button, fillList, h, heading, searchBox } from "../dom.js";
import { t } from "../i18n.js";
import { outcomeBadge, timeStamp } from "../parts/log.js";
import { sqlBlock } from "../parts/sql.js";
import { askAfresh } from "./ask.js";

export async function historyView() {
  const entries = await call("GET", "history");
  const list = h("ul.card.list");
  const search = searchBox(t("Search your questions"), draw);

  function draw() {
    const wanted = search.value.toLowerCase();
    const found = entries.filter(({ question }) => question.toLowerCase().includes(wanted));
    const nothing = entries.length ? t("Nothing matches.") : t("You have not asked anything yet.");
    fillList(list, found, entryRow, nothing);
  }

  draw();
  return h("div.stack",
    heading(t("History"), t("Choose one to ask it again. Only you see this list; the owner has an audit log.")),
    search, list);
}

function entryRow({ question, sql, outcome, at }) {
  return h("li",
    h("div.row.spread",
      h("div", button(question, () => askAfresh(question), "question"), " ", outcomeBadge(outcome)),
      timeStamp(at)),
    sql && sqlBlock(sql));
}
