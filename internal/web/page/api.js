// The daemon's API. Addresses are relative, so the page works under a proxy's path prefix.

import { asShown } from "./question.js";
import { load, save } from "./storage.js";

/** @import {AgentStatus, Question, Reply} from "./question.js" */
/** @typedef {{questions: Question[], rev?: number, next?: string}} Listing */
/** @typedef {{name: string, connected: boolean, presence?: string}} Machine */
/** @typedef {{id: string, name: string, service: string, since: string, problem?: string}} Device A browser that gets pushes. */
/** @typedef {{away: boolean, away_until?: string, quiet_until?: string, machines?: Machine[]}} Presence */
/** @typedef {{name: "question", data: Question} | {name: "presence", data: Presence} | {name: "turns", data: {ids: string[]}} | {name: "agents" | "reset"}} ServerEvent */

/** A daemon answers in milliseconds, so after this long the reader is told that it does not. */
const SLOW_MS = 3000;
const CALL_MS = 30_000;
const HEARTBEAT_SECONDS = 20;
/** A stream that has missed two heartbeats is dead, whatever the browser thinks. */
const SILENCE_MS = (2 * HEARTBEAT_SECONDS + 5) * 1000;

/** The daemon's own account of why a call changed nothing. */
export class Refusal extends Error {
  /** @param {{code: string, message: string, question?: Question}} body */
  constructor({ code, message, question }) {
    super(message);
    this.code = code;
    /** The question as it stands, if something else settled it first. */
    this.question = question && asShown(question);
  }
}

/** A token is stored only once it has worked, so that an old link signs nobody out. */
let offered = "";

/** @param {string} token */
export function offerToken(token) {
  offered = token;
}

export const hasToken = () => Boolean(offered || load("token"));

export function forgetToken() {
  offered = "";
  save("token", "");
}

/** The requests that have gone unanswered for too long. @type {Set<object>} */
const overdue = new Set();

/** Sends "change" when isSlow may have. */
export const pace = new EventTarget();

export const isSlow = () => overdue.size > 0;

/**
 * @param {string} address
 * @param {RequestInit} init
 */
async function timedFetch(address, init) {
  const timer = setTimeout(() => {
    overdue.add(init);
    pace.dispatchEvent(new Event("change"));
  }, SLOW_MS);
  try {
    return await fetch(address, init);
  } finally {
    clearTimeout(timer);
    if (overdue.delete(init)) pace.dispatchEvent(new Event("change"));
  }
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function request(path, init) {
  const token = offered || load("token");
  const response = await timedFetch(`v1/${path}`, {
    ...init,
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}`, "Content-Type": "application/json" },
  });
  if (token && token === offered && (response.ok || response.status === 401)) {
    offered = "";
    if (response.ok) save("token", token);
    else if (hasToken()) return request(path, init);
  }
  if (response.ok) return response;
  const { error } = await response.json();
  // A daemon that is stopping may have taken the call all the same.
  throw error.code === "stopping" ? new Error(error.message) : new Refusal(error);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function call(method, path, body) {
  const response = await request(path, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(CALL_MS) });
  return response.json();
}

/**
 * @param {Record<string, string>} query
 * @returns {Promise<Listing>}
 */
export async function list(query) {
  const page = await call("GET", `questions?${new URLSearchParams({ ...query, turns: "true" })}`);
  return { ...page, questions: (page.questions ?? []).map(asShown) };
}

/**
 * @param {string} id
 * @returns {Promise<Question | undefined>} Nothing, if the daemon has no such question.
 */
export async function get(id) {
  try {
    return asShown(await call("GET", `questions/${encodeURIComponent(id)}?turns=true`));
  } catch (error) {
    if (error instanceof Refusal && error.code === "not_found") return undefined;
    throw error;
  }
}

/**
 * @param {string} id
 * @param {Reply} reply
 * @param {string} key The same for each try of one reply.
 * @returns {Promise<Question>}
 */
export const answer = (id, reply, key) => call("POST", `questions/${encodeURIComponent(id)}/answer`, { ...reply, by: "web", key }).then(asShown);

/** @param {boolean} away */
export const setAway = (away) => call("PUT", "away", { away });

/** Says that a person is at the page. */
export const reportInput = () => call("POST", "input");

/** @returns {Promise<AgentStatus[]>} */
export const agents = async () => (await call("GET", "agents")).agents ?? [];

/** @returns {Promise<string>} */
export const pushKey = async () => (await call("POST", "push/key")).key;

/** @returns {Promise<Device[]>} */
export const devices = async () => (await call("GET", "push/devices")).devices;

/**
 * @param {PushSubscriptionJSON & {name: string, language: string}} subscription
 * @returns {Promise<Device>}
 */
export const addDevice = (subscription) => call("POST", "push/devices", subscription);

/** @param {string} id */
export const removeDevice = (id) => call("DELETE", `push/devices/${encodeURIComponent(id)}`);

/**
 * Yields the events since a revision, as many at a time as have arrived.
 * It reads the stream itself because EventSource cannot send a token.
 * @param {number} since
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ServerEvent[]>}
 */
export async function* events(since, signal) {
  const hangUp = new AbortController();
  const watch = () => setTimeout(() => hangUp.abort(), SILENCE_MS);
  let watchdog = watch();
  try {
    const { body } = await request(`events?since=${since}&turns=true&heartbeat=${HEARTBEAT_SECONDS}`, { signal: AbortSignal.any([signal, hangUp.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk; (chunk = (await reader?.read())?.value) !== undefined; ) {
      clearTimeout(watchdog);
      watchdog = watch();
      rest += chunk;
      if (!chunk.includes("\n")) continue;
      const blocks = rest.split("\n\n");
      rest = blocks.pop() ?? "";
      yield blocks.flatMap(parseEvent);
    }
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}

/**
 * @param {string} block
 * @returns {ServerEvent[]}
 */
function parseEvent(block) {
  const lines = block.split("\n");
  /** @param {string} prefix */
  const field = (prefix) => lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
  const data = field("data: ");
  return data ? [/** @type {ServerEvent} */ ({ name: field("event: "), data: JSON.parse(data) })] : [];
}
