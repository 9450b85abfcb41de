// The list of waiting agents beside the cards, longest wait first.

import { badge, idOf, productOf, projectOf, status } from "./agent.js";
import { arrange, el, part } from "./dom.js";
import { agentKey, isTurn, linkTo, turnsLast } from "./question.js";
import { age } from "./time.js";
import { language, words } from "./words.js";

/** @import {Question} from "./question.js" */

const MAX_AGENTS = 30;

/** Rows are kept while they read the same, and so keep the focus. @type {Map<string, HTMLElement>} */
let rows = new Map();

/** @param {Question[]} open */
export function drawRail(open) {
  const agents = [...Map.groupBy(turnsLast(open), (q) => agentKey(q.agent)).values()];
  const byDirectory = Map.groupBy(agents, ([q]) => q.agent.dir);
  rows = new Map(agents.slice(0, MAX_AGENTS).map(([oldest, ...others]) => {
    const shares = byDirectory.get(oldest.agent.dir)?.length !== 1;
    const key = [language, oldest.id, others.length, projectOf(oldest.agent), shares].join();
    return [key, rows.get(key) ?? row(oldest, 1 + others.length, shares)];
  }));
  const remark = agents.length === 0 ? words.noAgents : agents.length > MAX_AGENTS && words.andMore(agents.length - MAX_AGENTS);
  arrange(part("agents", HTMLElement), [...rows.values(), ...(remark ? [el("li", "hint", remark)] : [])]);
}

/**
 * @param {Question} oldest
 * @param {number} count
 * @param {boolean} shares Whether another agent waits in the same directory.
 */
function row(oldest, count, shares) {
  const { agent, id } = oldest;
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    const card = document.querySelector(`.card[data-id="${CSS.escape(id)}"]`);
    if (!(card instanceof HTMLElement)) return; // the link shows it by itself
    event.preventDefault();
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  };
  return el("li", "", el("a", { href: linkTo(id), onclick },
    badge(agent),
    el("span", "name", el("strong", "", projectOf(agent)), shares && " ", shares && el("code", "about", idOf(agent))),
    count > 1 ? el("span", "count", String(count)) : isTurn(oldest) && status(oldest.failed ? "failed" : "idle"),
    el("span", "about", `${productOf(agent)} · `, age(oldest.asked_at))));
}
