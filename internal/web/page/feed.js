// The page's copy of the inbox: a listing, then every change since its revision.

import * as api from "./api.js";
import { draftIds, dropDraft, loadDraft, unsentText } from "./drafts.js";
import { asErased, asShown, isFinished, isForgotten, isOpen, isTurn } from "./question.js";

/** @import {Question} from "./question.js" */

/**
 * @typedef {object} News
 * @property {Question[]} changed Each question as it now stands, whether or not the feed keeps it.
 * @property {Question[]} arrived Those of them that have just opened.
 * @property {string[]} [forgotten] The ids of questions that a person has erased.
 * @property {boolean} [agents] The list of running agents has changed.
 * @property {boolean} [connected] The stream has just begun, so what was fetched before may be stale.
 */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
/** How many receipts are fetched, one by one, for what was settled while the page was cut off. */
const MAX_RECEIPTS = 50;

export class Feed {
  /** What waits, and what was settled since and not yet dismissed, in order of arrival. @type {Map<string, Question>} */
  questions = new Map();
  /** @type {"connecting" | "live" | "lost" | "resting" | "signed-out"} */
  status = "connecting";
  /** Whether the daemon turned down the token that the page had. */
  refused = false;
  /** @type {api.Presence} */
  presence = { away: false };

  /** The revision to follow from; undefined until there is a listing. @type {number | undefined} */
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
    const held = this.questions.get(q.id);
    if (q.rev > (held?.rev ?? this.#rev ?? Infinity)) this.questions.set(q.id, withText(q, held));
    this.#publish({ changed: [q], arrived: [] });
  }

  /**
   * Takes settled questions off the page, with their drafts.
   * @param {string[]} ids
   */
  dismiss(ids) {
    for (const id of ids) this.#drop(id);
    this.#publish({ changed: [], arrived: [] });
  }

  /** Drops, with no news of it, what was finished while no view listed it. */
  dropFinished() {
    for (const q of this.questions.values()) {
      if (!needsKeeping(q)) this.#drop(q.id);
    }
  }

  /** @param {string} id */
  #drop(id) {
    this.questions.delete(id);
    dropDraft(id);
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    for (let pause = FIRST_RETRY_MS; !signal.aborted; pause = Math.min(2 * pause, LAST_RETRY_MS)) {
      try {
        let news = await this.#catchUp(signal);
        for await (const events of api.events(this.#rev ?? 0, signal)) {
          signal.throwIfAborted();
          if (events.some((event) => event.name === "reset")) return this.start();
          for (const event of events) this.#apply(event, news);
          this.status = "live";
          this.#publish(news);
          news = { changed: [], arrived: [] };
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

  /**
   * Replaces what the page holds with what the daemon has. Revisions alone
   * would not do: a database that was restored issues them again.
   * @param {AbortSignal} signal
   * @returns {Promise<News>}
   */
  async #catchUp(signal) {
    const { waiting, rev } = await listWaiting(signal);
    /** @param {Iterable<string>} ids */
    const unlisted = (ids) => [...ids].filter((id) => !waiting.has(id));
    const ids = new Set([...unlisted(draftIds()), ...unlisted(this.questions.keys()).slice(0, MAX_RECEIPTS)]);
    const found = new Map(await Promise.all([...ids].map(async (id) => /** @type {const} */ ([id, await api.get(id)]))));
    signal.throwIfAborted();

    const held = this.questions;
    this.questions = new Map();
    for (const id of new Set([...held.keys(), ...found.keys(), ...waiting.keys()])) {
      const q = waiting.get(id) ?? found.get(id) ?? standIn(id);
      if (q && (held.has(id) || waiting.has(id) || needsKeeping(q))) this.questions.set(id, withText(q, held.get(id)));
      else dropDraft(id);
    }
    const changed = [...this.questions.values()].filter((q) => this.loaded && q.rev !== held.get(q.id)?.rev);
    // Following from the earlier revision brings the answers that went astray meanwhile.
    this.#rev = Math.min(this.#rev ?? rev, rev);
    return { changed, arrived: changed.filter((q) => isOpen(q) && !held.has(q.id)), connected: true };
  }

  /**
   * @param {api.ServerEvent} event
   * @param {News} news
   */
  #apply(event, news) {
    if (event.name === "presence") {
      this.presence = event.data;
    } else if (event.name === "agents") {
      news.agents = true;
    } else if (event.name === "question") {
      this.#rev = event.data.rev;
      this.#take(asShown(event.data), news);
    } else if (event.name === "turns") {
      // These are all that are open: the daemon no longer knows when the others closed.
      const closed = [...this.questions.values()].filter((q) => isTurn(q) && isOpen(q) && !event.data.ids.includes(q.id));
      for (const q of closed) this.#take(asErased(q), news);
    }
  }

  /**
   * @param {Question} q
   * @param {News} news
   */
  #take(q, news) {
    const held = this.questions.get(q.id);
    if (isForgotten(q)) {
      this.#drop(q.id);
      (news.forgotten ??= []).push(q.id);
      return;
    }
    if (held && held.rev >= q.rev) return;
    if (held || needsKeeping(q)) this.questions.set(q.id, withText(q, held));
    if (!held && isOpen(q)) news.arrived.push(q);
    news.changed.push(q);
  }

  /** @param {boolean} refused */
  #signOut(refused) {
    this.questions.clear();
    this.presence = { away: false };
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

/** @param {AbortSignal} signal */
async function listWaiting(signal) {
  /** @type {Map<string, Question>} */
  const waiting = new Map();
  let rev;
  let after = "";
  do {
    const page = await api.list({ state: "open,answered", after });
    signal.throwIfAborted();
    rev ??= page.rev ?? 0;
    for (const q of page.questions) waiting.set(q.id, q);
    after = page.next ?? "";
  } while (after);
  return { waiting, rev };
}

/** @param {Question} q */
const needsKeeping = (q) => !isFinished(q) || Boolean(unsentText(q));

/**
 * A turn that closes unanswered is reported with no text. Its card keeps what it showed, and so its size.
 * @param {Question} q
 * @param {Question} [held]
 * @returns {Question}
 */
function withText(q, held) {
  if (!held || !q.erased) return q;
  const { header, question, headline, headline_zh, detail, options, agent } = held;
  return { ...q, header, question, headline, headline_zh, detail, options, agent };
}

/**
 * Makes up a card to hand back a draft whose question the daemon no longer has.
 * @param {string} id
 * @returns {Question | undefined}
 */
function standIn(id) {
  const { text, sent, about } = loadDraft(id);
  if (!text.trim() || sent) return undefined;
  const { agent, asked_at } = about ?? { agent: { kind: "Beckon", session: id }, asked_at: new Date().toISOString() };
  return { id, rev: 0, state: "withdrawn", erased: true, kind: "question", index: 0, count: 1, blocking: true, question: "", multi_select: false, agent, asked_at };
}
