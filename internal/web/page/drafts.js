// Half-written answers. One is deleted only once it has been sent, or at its writer's word.

import { load, save, savedUnder, watch } from "./storage.js";

/** @import {Agent, Question} from "./question.js" */

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {number[]} ticks
 * @property {boolean} queue
 * @property {boolean} [sent] The daemon took it as it now reads.
 * @property {{agent: Agent, asked_at: string}} [about] Whom it was for, in case the question is erased.
 */

const PREFIX = "draft:";

/**
 * @param {string} id
 * @returns {Draft}
 */
export const loadDraft = (id) => ({ text: "", ticks: [], queue: false, ...JSON.parse(load(PREFIX + id) || "{}") });

/**
 * @param {Question} q
 * @param {Draft} draft
 */
export function saveDraft({ id, agent, asked_at }, draft) {
  save(PREFIX + id, JSON.stringify({ ...draft, about: { agent: { ...agent, title: undefined }, asked_at } }));
}

/** @param {string} id */
export const dropDraft = (id) => save(PREFIX + id, "");

/** Returns the ids of the questions that have a draft. */
export const draftIds = () => savedUnder(PREFIX);

/**
 * Calls back when another tab changes a draft.
 * @param {() => void} changed
 */
export const watchDrafts = (changed) => watch(PREFIX, changed);

/**
 * Returns what was typed for a question and is no part of its answer.
 * @param {Question} q
 */
export function unsentText(q) {
  const { text, sent } = loadDraft(q.id);
  const answer = q.proposal?.answer ?? q.answer;
  const used = text === answer?.custom || (sent && answer?.by === "web");
  return text.trim() && !used ? text : "";
}
