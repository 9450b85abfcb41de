// What became of a question, in the daemon's own terms.

import { el } from "./dom.js";
import { grants, isOverruled, isTurn, linkTo } from "./question.js";
import { clock } from "./time.js";
import { named, noteText, words } from "./words.js";

/** @import {Answer, Question, Step} from "./question.js" */

/**
 * @param {Question} q
 * @param {Answer} [answer]
 */
function answerText(q, { selected = [], custom = "", skipped = false } = {}) {
  if (skipped) return isTurn(q) ? words.dismissed : words.skipped;
  const labels = grants(q) || isTurn(q) ? selected.map((label) => named(words.verdicts, label)) : selected;
  return [labels.join(", "), custom].filter(Boolean).join(" — ");
}

/**
 * @param {Question} q
 * @param {string | undefined} by Such as "web" or "feishu:ou_1".
 */
function sender(q, by) {
  if (!by || by === "agent" || by === "beckon") return "";
  const [place = "", ...account] = by.split(":");
  const person = [q.answer, q.proposal?.answer].find((answer) => answer?.by === by)?.by_name || account.join(":");
  return person ? words.byVia(person, named(words.places, place)) : words.via(named(words.places, place));
}

/** @param {string[]} parts */
const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {Question} q */
export const outcomeText = (q) => joined(isOverruled(q) ? words.tooLate : "", named(words.states, q.state), noteText(q.note));

/**
 * @param {string} state
 * @param {string} answer
 * @param {string | null} role
 */
const outcome = (state, answer, role) => el("p", { className: "outcome", role }, el("strong", "state", state), answer && " ", answer && el("span", "answer", answer));

/**
 * An answer that lost leads the receipt, so that the fate of the one that won is not read as its own.
 * @param {Question} q
 * @param {HTMLElement} toggle Shows and hides the details.
 * @param {Answer} [refused] What this page sent too late.
 */
export function drawReceipt(q, toggle, refused) {
  const state = named(words.states, q.state);
  const answer = answerText(q, q.answer);
  const by = sender(q, q.answer?.by);
  if (!refused && !isOverruled(q)) {
    const remark = joined(noteText(q.note), by);
    return el("div", "receipt", outcome(state, answer, null), toggle, remark && el("p", "remark", remark));
  }
  const lost = refused ?? (q.proposal?.lost ? q.proposal.answer : undefined);
  const note = q.note?.code === "proposal_lost" ? "" : noteText(q.note);
  return el("div", "receipt overruled",
    outcome(words.tooLate, answerText(q, lost), refused ? "alert" : null),
    toggle,
    el("p", "remark", `${words.settledFirst} `, el("strong", "", answer), answer && " · ", joined(by, q.state === "elsewhere" && by ? "" : state, note)));
}

/**
 * Returns the steps that changed something a person reads, which a mark does not.
 * An answer given at a hub dates from then, and not from when its machine took it.
 * @param {Question} q
 * @returns {Step[]}
 */
function steps({ history = [], proposal }) {
  const news = history.filter((step, i, all) => step.state !== all[i - 1]?.state || step.note?.text !== all[i - 1]?.note?.text);
  if (!proposal || proposal.lost) return news;
  const taken = news.findIndex((step) => step.state === "answered");
  const given = { at: proposal.at, state: "answered", by: proposal.answer.by };
  return taken < 0 ? [...news, given] : news.with(taken, given);
}

/** @param {Question} q */
export function drawTimeline(q) {
  const rows = steps(q).map((step) =>
    el("li", "", el("time", { dateTime: step.at }, clock(step.at, "medium")), el("span", "", joined(named(words.states, step.state), sender(q, step.by), noteText(step.note)))));
  return el("div", "timeline", el("ol", "", ...rows), el("a", { href: linkTo(q.id) }, q.id));
}
