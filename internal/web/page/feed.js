// The page's copy of the inbox: a snapshot, then every change since its revision.

import * as api from "./api.js";
import { isFinished, isOpen } from "./question.js";
import { dropDrafts } from "./storage.js";

/** @import {Question} from "./question.js" */

/**
 * @typedef {object} News
 * @property {Question[]} changed Each question as it now stands, whether or not the feed keeps it.
 * @property {Question[]} arrived Those of them that have just opened.
 * @property {boolean} [connected] The stream has just begun, so what was fetched before may be stale.
 */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export class Feed {
  /** What waits, and what was settled since and not yet forgotten, in order of arrival. @type {Map<string, Question>} */
  questions = new Map();
  /** @type {"connecting" | "live" | "lost" | "resting" | "signed-out"} */
  status = "connecting";
  /** Whether the daemon turned down the token that the page had. */
  refused = false;
  away = false;

  /** The revision to follow from; undefined until there is a snapshot. @type {number | undefined} */
  #rev;
  #following = new AbortController();
  #publish;

  /** @param {(news: News) => void} publish */
  constructor(publish) {
    this.#publish = publish;
  }

  get loaded() {
    return this.#rev !== undefined;
  }

  /** Connects afresh, and keeps connecting. */
  start() {
    this.#following.abort();
    this.#following = new AbortController();
    if (api.hasToken()) void this.#follow(this.#following.signal);
    else this.#signOut(false);
  }

  /** Hangs up until the next start. */
  rest() {
    this.#following.abort();
    if (this.status !== "signed-out") this.#become("resting");
  }

  /**
   * Takes in a question that came outside the stream, as the result of a call.
   * @param {Question} q
   */
  accept(q) {
    if (q.rev > (this.questions.get(q.id)?.rev ?? this.#rev ?? Infinity)) this.questions.set(q.id, q);
    this.#publish({ changed: [q], arrived: [] });
  }

  /** @param {string[]} ids */
  forget(ids) {
    for (const id of ids) this.questions.delete(id);
    dropDrafts((id) => ids.includes(id));
    this.#publish({ changed: [], arrived: [] });
  }

  /** Forgets, with no news of it, what was finished while no view listed it. */
  dropFinished() {
    this.questions = new Map([...this.questions].filter(([, q]) => !isFinished(q)));
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    for (let pause = FIRST_RETRY_MS; !signal.aborted; pause = Math.min(2 * pause, LAST_RETRY_MS)) {
      try {
        const since = this.#rev ?? (await this.#snapshot(signal));
        let connected = true;
        for await (const events of api.events(since, signal)) {
          signal.throwIfAborted();
          if (events.some((event) => event.name === "reset")) {
            this.#rev = undefined;
            return this.start();
          }
          this.#apply(events, connected);
          connected = false;
          pause = FIRST_RETRY_MS;
        }
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof api.Refusal && ["unauthorized", "forbidden"].includes(error.code)) return this.#signOut(true);
      }
      this.#become("lost");
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /** @param {AbortSignal} signal */
  async #snapshot(signal) {
    const questions = new Map();
    let rev;
    let after = "";
    do {
      const page = await api.list({ state: "open,answered", after });
      signal.throwIfAborted();
      rev ??= page.rev ?? 0;
      for (const q of page.questions ?? []) questions.set(q.id, q);
      after = page.next ?? "";
    } while (after);
    this.questions = questions;
    this.#rev = rev;
    dropDrafts((id) => !questions.has(id));
    return rev;
  }

  /**
   * @param {api.ServerEvent[]} events
   * @param {boolean} connected
   */
  #apply(events, connected) {
    /** @type {News} */
    const news = { changed: [], arrived: [], connected };
    for (const event of events) {
      if (event.name === "away") this.away = event.data.away;
      if (event.name !== "question") continue;
      const q = event.data;
      const held = this.questions.get(q.id);
      this.#rev = q.rev;
      if (held && held.rev >= q.rev) continue;
      if (held || !isFinished(q)) this.questions.set(q.id, q);
      if (!held && isOpen(q)) news.arrived.push(q);
      news.changed.push(q);
    }
    this.status = "live";
    this.#publish(news);
  }

  /** @param {boolean} refused */
  #signOut(refused) {
    this.questions.clear();
    this.#rev = undefined;
    this.refused = refused;
    this.#become("signed-out");
  }

  /** @param {Feed["status"]} status */
  #become(status) {
    this.status = status;
    this.#publish({ changed: [], arrived: [] });
  }
}
