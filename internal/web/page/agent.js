// How an agent is named and told apart from the others.

import { el, excerpt } from "./dom.js";
import { exactLine } from "./plain.js";
import { agentKey } from "./question.js";
import { named, words } from "./words.js";

/** @import {Agent} from "./question.js" */

const PRODUCTS = { codex: "Codex", claude: "Claude Code", dsh: "DeepSeek Harness", gemini: "Gemini CLI", opencode: "opencode", copilot: "Copilot CLI", mcp: "MCP client", script: "Script" };

// Steps of the golden angle keep any run of hues far apart.
const FIRST_HUE = 250;
const GOLDEN_ANGLE = 137.5;
/** @type {Map<string, number>} */
const hues = new Map();

/** @param {Agent} agent */
export const productOf = (agent) => named(PRODUCTS, agent.kind);

/**
 * Returns the six characters that tell agents apart in every view. It is Go's Agent.ID: FNV-1a, folded to 24 bits.
 * @param {Agent} agent
 */
export function idOf({ kind, session }) {
  const sum = new TextEncoder().encode(`${kind}\n${session}`).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5);
  return ((sum >>> 24) ^ (sum & 0xffffff)).toString(16).padStart(6, "0");
}

/** The directories that the page has met, by their last names. @type {Map<string, Set<string>>} */
const directories = new Map();

/** @param {string} dir */
const namesIn = (dir) => dir.split("/").filter(Boolean);

/** @param {string} dir */
export function noticeDirectory(dir) {
  const name = namesIn(dir).at(-1) ?? "";
  directories.set(name, (directories.get(name) ?? new Set()).add(dir));
}

/**
 * Returns the shortest end of a directory's path that no other known directory has.
 * @param {string} dir
 */
export function shortName(dir) {
  const names = namesIn(dir);
  const namesakes = [...(directories.get(names.at(-1) ?? "") ?? [])].filter((other) => other !== dir);
  for (let length = 1; length <= names.length; length++) {
    const end = names.slice(-length).join("/");
    if (!namesakes.some((other) => other.endsWith(`/${end}`))) return exactLine(end);
  }
  return exactLine(dir);
}

/** @param {Agent} agent */
export const projectOf = (agent) => (agent.dir ? shortName(agent.dir) : productOf(agent));

/**
 * Makes the line that says which agent this is, and where. Its id and its terminal tell two in one directory apart.
 * @param {Agent} agent
 */
export function about(agent) {
  const facts = [agent.dir && productOf(agent), el("code", "", idOf(agent)), agent.machine, agent.place && el("code", "", agent.place), agent.title];
  return el("p", "about", ...facts.filter(Boolean).flatMap((fact, i) => (i > 0 ? [" · ", fact] : [fact])));
}

/**
 * Makes the line with an agent's project and branch.
 * @param {Agent} agent
 * @param {string} [id] For the element that holds the project.
 */
export function project(agent, id = "") {
  const name = el("strong", { id, title: exactLine(agent.dir ?? "") }, projectOf(agent));
  return el("p", "project", name, " ", agent.branch && el("span", "branch", agent.branch));
}

/** @param {Agent} agent */
export const nameOf = (agent) => excerpt(agent.dir ? `${productOf(agent)} · ${projectOf(agent)}` : productOf(agent));

/**
 * Makes the project's initial, in a colour of the agent's own.
 * @param {Agent} agent
 */
export function badge(agent) {
  const initial = /[\p{L}\p{N}]/u.exec(namesIn(agent.dir ?? "").at(-1) ?? productOf(agent))?.[0].toUpperCase();
  const element = el("span", { className: "badge", ariaHidden: "true" }, initial);
  const key = agentKey(agent);
  if (!hues.has(key)) hues.set(key, (FIRST_HUE + hues.size * GOLDEN_ANGLE) % 360);
  element.style.setProperty("--hue", String(hues.get(key)));
  return element;
}

/**
 * Makes the word for what an agent is doing.
 * @param {string} state
 */
export function status(state) {
  const element = el("span", "status", named(words.activities, state));
  element.dataset.status = state;
  return element;
}
