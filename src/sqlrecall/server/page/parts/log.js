// What the history and the audit log both show of an entry: when it was, and how it ended.

import { badge, h } from "../dom.js";
import { language, t } from "../i18n.js";

export const timeStamp = (iso) =>
  h("time.muted", new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" }));

export function outcomeBadge(outcome) {
  const badges = {
    reused: [t("Reused"), "good"],
    defined: [t("Defined"), "good"],
    generated: [t("Generated"), "info"],
    declined: [t("Declined"), "warn"],
    refused: [t("Refused"), "warn"],
    failed: [t("Failed"), "warn"],
    "timed out": [t("Timed out"), "warn"],
    cancelled: [t("Cancelled")],
  };
  return badges[outcome] && badge(...badges[outcome]);
}
