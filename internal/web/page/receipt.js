// What became of a question, in the daemon's own terms.

import { el } from "./dom.js";
import { grants, linkTo } from "./question.js";
import { clock } from "./time.js";
import { named, noteText, words } from "./words.js";

/** @import {Question} from "./question.js" */

/** @param {Question} q */
function answerText(q) {
  const { selected = [], custom = "", skipped = false } = q.answer ?? {};
  if (skipped) return words.skipped;
  const labels = grants(q) ? selected.map((label) => named(words.verdicts, label)) : selected;
  return [labels.join(", "), custom].filter(Boolean).join(" — ");
}

/** @param {string | undefined} by Such as "web" or "feishu:ou_1". */
function sender(by) {
  if (!by || by === "agent" || by === "beckon") return "";
  const [place = "", ...person] = by.split(":");
  return words.via(named(words.places, place)) + (person.length > 0 ? ` (${person.join(":")})` : "");
}

/** @param {string[]} parts */
const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {Question} q */
export const outcomeText = (q) => joined(named(words.states, q.state), noteText(q.note));

/**
 * @param {Question} q
 * @param {HTMLElement} toggle Shows and hides the details.
 */
export function drawReceipt(q, toggle) {
  const answer = answerText(q);
  const remark = joined(noteText(q.note), sender(q.answer?.by));
  return el("div", "receipt",
    el("p", "outcome", el("strong", "state", named(words.states, q.state)), answer && " ", answer && el("span", "answer", answer)),
    toggle,
    remark && el("p", "remark", remark));
}

/**
 * It leaves out the steps, such as a mark, that changed nothing a person reads.
 * @param {Question} q
 */
export function drawTimeline(q) {
  const news = (q.history ?? []).filter((step, i, all) => step.state !== all[i - 1]?.state || step.note?.text !== all[i - 1]?.note?.text);
  const steps = news.map((step) =>
    el("li", "", el("time", { dateTime: step.at }, clock(step.at, "medium")), el("span", "", joined(named(words.states, step.state), sender(step.by), noteText(step.note)))));
  return el("div", "timeline", el("ol", "", ...steps), el("a", { href: linkTo(q) }, q.id));
}
