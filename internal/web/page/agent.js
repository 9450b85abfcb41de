// How an agent is named and told apart from the others.

import { el, excerpt } from "./dom.js";
import { agentKey } from "./question.js";
import { named } from "./words.js";

/** @import {Agent} from "./question.js" */

const PRODUCTS = { codex: "Codex", claude: "Claude Code", dsh: "DeepSeek Harness", gemini: "Gemini CLI", opencode: "OpenCode", mcp: "MCP client", script: "Script" };

/** @param {Agent} agent */
export const productOf = (agent) => named(PRODUCTS, agent.kind);

/** @param {Agent} agent */
export const projectOf = (agent) => agent.dir?.split("/").findLast(Boolean) ?? productOf(agent);

/** @param {Agent} agent */
export const nameOf = (agent) => excerpt(agent.dir ? `${productOf(agent)} · ${projectOf(agent)}` : productOf(agent));

/**
 * Makes the project's initial, in a colour that stays with the agent.
 * @param {Agent} agent
 */
export function badge(agent) {
  const initial = /[\p{L}\p{N}]/u.exec(projectOf(agent))?.[0].toUpperCase();
  const element = el("span", { className: "badge", ariaHidden: "true" }, initial);
  const hash = [...agentKey(agent)].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 9973, 0);
  element.style.setProperty("--hue", String((hash * 137) % 360));
  return element;
}
