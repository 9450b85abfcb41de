// The API's question, and what follows from its fields. Kinds, states and note
// codes are open sets: a newer daemon may send ones that are not named here.

/**
 * @typedef {{label: string, description?: string}} Option
 * @typedef {{kind: string, session: string, dir?: string, branch?: string, title?: string, machine?: string, place?: string}} Agent
 * @typedef {Agent & {state: string, since: string, question?: string}} AgentStatus
 * @typedef {{code: string, text: string, text_zh?: string}} Note
 * @typedef {{options?: number[], selected?: string[], custom?: string, skipped?: boolean, by?: string, by_name?: string}} Answer
 * @typedef {{answer: Answer, at: string, lost?: boolean}} Proposal An answer given at a hub, for the question's own machine to take.
 * @typedef {{at: string, state: string, by?: string, note?: Note}} Step
 * @typedef {{options?: number[], text?: string, typed?: string, numbered?: boolean, skip?: boolean, queue?: boolean, saw_all?: boolean}} Reply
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
 * @property {string} [headline]
 * @property {string} [headline_zh]
 * @property {string} [detail]
 * @property {string} [context]
 * @property {Option[]} [options]
 * @property {boolean} multi_select
 * @property {string[]} [can]
 * @property {boolean} [incomplete]
 * @property {boolean} [failed]
 * @property {boolean} [erased] Beckon keeps no text of it.
 * @property {Agent} agent
 * @property {Answer} [answer]
 * @property {Proposal} [proposal]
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

/** @param {Question} q */
export const isTurn = (q) => q.kind === "turn";

/**
 * Puts what an agent asks before the turns that have merely ended, and keeps the order of each.
 * @param {Iterable<Question>} questions
 */
export const turnsLast = (questions) => [...questions].sort((a, b) => Number(isTurn(a)) - Number(isTurn(b)));

/**
 * Returns a question as the page treats it. On a hub, one whose answer is still
 * on its way to its machine is open, but no longer waits for a person.
 * @param {Question} q
 * @returns {Question}
 */
export const asShown = (q) => (isOpen(q) && q.proposal ? { ...q, state: "answered", answer: q.proposal.answer } : q);

/**
 * Returns what stands for a question that the daemon turns out to have no more.
 * @param {Question} q
 * @returns {Question}
 */
export const asErased = (q) => ({ ...q, rev: q.rev + 1, state: "withdrawn", erased: true, can: undefined, note: undefined });

/**
 * Whether Beckon took an answer that then lost to one given beside the agent.
 * @param {Question} q
 */
export const isOverruled = (q) => Boolean(q.proposal?.lost || (q.state === "elsewhere" && q.history?.some((step) => step.state === "answered")));

/**
 * Whether an answer went astray, or may have.
 * @param {Question} q
 */
const isTroubled = (q) => q.state === "unconfirmed" || q.state === "undelivered" || isOverruled(q);

/**
 * Whether this is the daemon's word that a person erased the question.
 * @param {Question} q
 */
export const isForgotten = (q) => q.note?.code === "forgotten";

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

/** @param {string} id */
export const linkTo = (id) => `#q=${encodeURIComponent(id)}`;

/** @param {Agent} agent */
export const agentKey = (agent) => `${agent.machine}\n${agent.kind}\n${agent.session}`;
