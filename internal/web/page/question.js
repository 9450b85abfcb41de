// The API's question, and what follows from its fields. Kinds, states and note
// codes are open sets: a newer daemon may send ones that are not named here.

/**
 * @typedef {{label: string, description?: string}} Option
 * @typedef {{kind: string, session: string, dir?: string, branch?: string, title?: string, machine?: string}} Agent
 * @typedef {{code: string, text: string, text_zh?: string}} Note
 * @typedef {{options?: number[], selected?: string[], custom?: string, skipped?: boolean, by?: string}} Answer
 * @typedef {{at: string, state: string, by?: string, note?: Note}} Step
 * @typedef {{options?: number[], text?: string, skip?: boolean, queue?: boolean, saw_all?: boolean}} Reply
 */

/**
 * @typedef {object} Question
 * @property {string} id
 * @property {number} rev
 * @property {string} state
 * @property {string} kind
 * @property {number} index
 * @property {number} count
 * @property {boolean} blocking
 * @property {string} [header]
 * @property {string} question
 * @property {string} [detail]
 * @property {string} [context]
 * @property {Option[]} [options]
 * @property {boolean} multi_select
 * @property {string[]} [can]
 * @property {boolean} [incomplete]
 * @property {Agent} agent
 * @property {Answer} [answer]
 * @property {Note} [note]
 * @property {string} asked_at
 * @property {string} [expires_at]
 * @property {Step[]} [history]
 */

/** The position of an approval's or a plan's only option that allows nothing. */
export const DENY = 1;

/** @param {Question} q */
export const isOpen = (q) => q.state === "open";

/**
 * Whether a person or the agent still has to act.
 * @param {Question} q
 */
export const isWaiting = (q) => isOpen(q) || q.state === "answered";

/**
 * Whether an answer went astray, or may have.
 * @param {Question} q
 */
const isTroubled = (q) => q.state === "unconfirmed" || q.state === "undelivered";

/**
 * Whether nothing about it calls for anybody's attention any more.
 * @param {Question} q
 */
export const isFinished = (q) => !isWaiting(q) && !isTroubled(q);

/**
 * Whether an answer can let the agent act.
 * @param {Question} q
 */
export const grants = (q) => q.kind === "approval" || q.kind === "plan";

/**
 * @param {Question} q
 * @param {"choose" | "text" | "skip" | "queue"} action
 */
export const can = (q, action) => q.can?.includes(action) ?? false;

/** @param {Question} q */
export const linkTo = (q) => `#q=${encodeURIComponent(q.id)}`;

/** @param {Agent} agent */
export const agentKey = (agent) => `${agent.machine}\n${agent.kind}\n${agent.session}`;
