// The list of waiting agents beside the cards, longest wait first.

import { badge, productOf, projectOf } from "./agent.js";
import { arrange, el, part } from "./dom.js";
import { agentKey, linkTo } from "./question.js";
import { age } from "./time.js";
import { language, words } from "./words.js";

/** @import {Question} from "./question.js" */

const MAX_AGENTS = 30;

/** Rows are kept while they read the same, and so keep the focus. @type {Map<string, HTMLElement>} */
let rows = new Map();

/** @param {Question[]} open */
export function drawRail(open) {
  const agents = [...Map.groupBy(open, (q) => agentKey(q.agent)).values()];
  rows = new Map(agents.slice(0, MAX_AGENTS).map(([oldest, ...others]) => {
    const key = [language, oldest.id, others.length].join();
    return [key, rows.get(key) ?? row(oldest, 1 + others.length)];
  }));
  const remark = agents.length === 0 ? words.noAgents : agents.length > MAX_AGENTS && words.andMore(agents.length - MAX_AGENTS);
  arrange(part("agents", HTMLElement), [...rows.values(), ...(remark ? [el("li", "hint", remark)] : [])]);
}

/**
 * @param {Question} oldest
 * @param {number} count
 */
function row(oldest, count) {
  const { agent, id } = oldest;
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    const card = document.querySelector(`.card[data-id="${CSS.escape(id)}"]`);
    if (!(card instanceof HTMLElement)) return; // the link shows it by itself
    event.preventDefault();
    card.focus({ preventScroll: true });
    card.scrollIntoView();
  };
  return el("li", "", el("a", { href: linkTo(oldest), onclick },
    badge(agent),
    el("strong", "", projectOf(agent)),
    count > 1 && el("span", "count", String(count)),
    el("span", "about", `${productOf(agent)} · `, age(oldest.asked_at))));
}
