// The versions of an example or a note, and what a save has to tell.

import { call } from "../api.js";
import { badge, button, fill, fillList, h, toast } from "../dom.js";
import { t } from "../i18n.js";
import { timeStamp } from "./log.js";
import { sqlBlock } from "./sql.js";

/** `kind` is "examples" or "notes". With no id, it lists those that were deleted. */
export async function versionList(kind, id, reload) {
  const found = await call("GET", id ? `${kind}/${id}/versions` : `${kind}/removed`);
  const versions = id ? found.reverse() : found;

  async function putBack({ item, number }) {
    tellFlagged(await call("POST", `${kind}/${item.id}/revert`, { to: number }));
    await reload();
  }

  function row(version) {
    const { item, number, by, at, removed } = version;
    const stands = version === versions[0] && !removed;
    return h("li",
      h("div.row.spread",
        h("div", h("b", item.question ?? item.subject), " ",
          badge(removed ? t("Deleted") : t("Version {0}", number)), " ", by && h("span.muted", t("by {0}", by))),
        h("div.row", at && timeStamp(at), !stands && button(t("Put back"), () => putBack(version), "quiet"))),
      item.sql ? sqlBlock(item.sql) : h("p.prose", item.text));
  }

  return fillList(h("ul.list.versions"), versions, row, t("Nothing has been deleted."));
}

export function tellFlagged({ flagged }) {
  if (flagged) toast(t("Examples flagged for review: {0}.", flagged));
}

/** Says that a save replaced something, with a way back. */
export function tellReplaced(kind, { id, version, replaced }, reload) {
  const action = () => call("POST", `${kind}/${id}/revert`, { to: version - 1 }).then(reload);
  if (replaced) toast(t("This replaces “{0}”", replaced.slice(0, 120)), { label: t("Undo"), action });
}

/** Offers the fix of a reused answer to the example that it came from. */
export function correctionOffer({ correction }, reload) {
  if (!correction) return null;
  const { example: { id, question, version }, sql } = correction;
  async function correct() {
    await call("PUT", `examples/${id}`, { question, sql, version });
    fill(offer, h("p.muted", t("Corrected “{0}”", question)));
    await reload?.();
  }
  const offer = h("div.stack", { role: "status" },
    h("p.warning", t("The example “{0}” gave this question other SQL, and may be wrong in the same way.", question)),
    sql ? [sqlBlock(sql), h("div", button(t("Correct it too"), correct))] : h("p.muted", t("Check it in the library.")));
  return offer;
}
