// The daemon's API. Addresses are relative, so the page works under a proxy's path prefix.

import { load, save } from "./storage.js";

/** @import {Question, Reply} from "./question.js" */
/** @typedef {{questions: Question[] | null, rev?: number, next?: string}} Listing */
/** @typedef {{name: "question", data: Question} | {name: "away", data: {away: boolean}} | {name: "reset"}} ServerEvent */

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
    this.question = question;
  }
}

/** A token is stored only once it has worked, so that an old link signs nobody out. */
let offered = "";

/** @param {string} token */
export function offerToken(token) {
  offered = token;
}

export const hasToken = () => Boolean(offered || load("token"));

/**
 * @param {string} path
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
async function request(path, init) {
  const token = offered || load("token");
  const response = await fetch(`v1/${path}`, {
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
export const list = (query) => call("GET", `questions?${new URLSearchParams(query)}`);

/**
 * @param {string} id
 * @returns {Promise<Question>}
 */
export const get = (id) => call("GET", `questions/${encodeURIComponent(id)}`);

/**
 * @param {string} id
 * @param {Reply} reply
 * @param {string} key The same for each try of one reply.
 * @returns {Promise<Question>}
 */
export const answer = (id, reply, key) => call("POST", `questions/${encodeURIComponent(id)}/answer`, { ...reply, by: "web", key });

/** @param {boolean} away */
export const setAway = (away) => call("PUT", "away", { away });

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
    const { body } = await request(`events?since=${since}&heartbeat=${HEARTBEAT_SECONDS}`, { signal: AbortSignal.any([signal, hangUp.signal]) });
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
