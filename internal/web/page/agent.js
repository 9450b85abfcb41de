// How an agent is named and told apart from the others.

import { el, excerpt } from "./dom.js";
import { agentKey } from "./question.js";
import { named } from "./words.js";

/** @import {Agent} from "./question.js" */

const PRODUCTS = { codex: "Codex", claude: "Claude Code", dsh: "DeepSeek Harness", gemini: "Gemini CLI", opencode: "OpenCode", mcp: "MCP client", script: "Script" };

// Steps of the golden angle keep any run of hues far apart.
const FIRST_HUE = 250;
const GOLDEN_ANGLE = 137.5;
/** @type {Map<string, number>} */
const hues = new Map();

/** @param {Agent} agent */
export const productOf = (agent) => named(PRODUCTS, agent.kind);

/** @param {Agent} agent */
export const projectOf = (agent) => agent.dir?.split("/").findLast(Boolean) ?? productOf(agent);

/** @param {Agent} agent */
export const nameOf = (agent) => excerpt(agent.dir ? `${productOf(agent)} · ${projectOf(agent)}` : productOf(agent));

/**
 * Makes the project's initial, in a colour of the agent's own.
 * @param {Agent} agent
 */
export function badge(agent) {
  const initial = /[\p{L}\p{N}]/u.exec(projectOf(agent))?.[0].toUpperCase();
  const element = el("span", { className: "badge", ariaHidden: "true" }, initial);
  const key = agentKey(agent);
  if (!hues.has(key)) hues.set(key, (FIRST_HUE + hues.size * GOLDEN_ANGLE) % 360);
  element.style.setProperty("--hue", String(hues.get(key)));
  return element;
}
