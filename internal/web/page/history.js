// The history: what is no longer open, the latest to be settled first, searched by the daemon.

import * as api from "./api.js";
import { announce, part } from "./dom.js";
import { isOpen } from "./question.js";
import { Column, latest } from "./view.js";
import { words } from "./words.js";

/** @import {News} from "./feed.js" */
/** @import {Question} from "./question.js" */
/** @import {Scene} from "./view.js" */

const PAGE = 30;
const STATES = "answered,delivered,unconfirmed,undelivered,elsewhere,expired,withdrawn";
/** How long typing, or a burst of changes, may go on before the next search. */
const PAUSE_MS = 200;

export class HistoryView {
  #scene;
  #column;
  #search = part("search", HTMLInputElement);
  /** @type {Question[]} */
  #questions = [];
  #next = "";
  /** @type {string[] | undefined} */
  #empty;
  /** What changed while the last page was being fetched, which that page may not have. @type {News} */
  #meanwhile = { changed: [], arrived: [] };
  /** @type {"idle" | "busy" | "failed"} */
  #loading = "idle";
  /** Counts searches, so that a slow one cannot overwrite a later one. */
  #turn = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
    this.#column = new Column(scene.feed);
    this.#search.oninput = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(async () => {
        if (await this.#load("")) announce(this.#questions.length > 0 ? words.found(this.#questions.length) : words.noMatch);
      }, PAUSE_MS);
    };
    void this.#load("");
  }

  close() {
    clearTimeout(this.#timer);
    this.#turn++;
  }

  /** @param {News} news */
  draw(news) {
    if (this.#loading === "busy") this.#meanwhile.changed.push(...news.changed);
    this.#questions = this.#questions.filter((q) => !news.forgotten?.includes(q.id)).map((q) => latest(q, news));
    const unlisted = news.changed.some((q) => !isOpen(q) && !this.#column.cards.has(q.id));
    // Somebody who has gone past the first page is reading, and is left in peace.
    if ((news.connected || unlisted) && this.#questions.length <= PAGE) this.#timer ??= setTimeout(() => void this.#load(""), PAUSE_MS);
    const label = { idle: words.showMore, busy: words.loading, failed: words.tryAgain }[this.#loading];
    this.#column.draw({
      heading: words.history,
      questions: this.#questions,
      empty: this.#empty,
      more: this.#next ? { label, busy: this.#loading === "busy", press: () => void this.#showMore() } : undefined,
    });
  }

  async #showMore() {
    const shown = this.#questions.length;
    const loaded = this.#load(this.#next);
    this.#scene.redraw();
    if (await loaded) this.#column.cards.get(this.#questions[shown]?.id ?? "")?.element.focus({ preventScroll: true });
  }

  /**
   * Fetches the first page, or adds the one after a cursor. It returns whether it did.
   * @param {string} after
   */
  async #load(after) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#loading = "busy";
    this.#meanwhile.changed = [];
    const turn = ++this.#turn;
    const search = this.#search.value.trim();
    const { filter, redraw } = this.#scene;
    const page = await api.list({ state: STATES, order: "settled", limit: String(PAGE), ...filter.query, search, after }).catch(() => undefined);
    if (turn !== this.#turn) return false;
    const kept = after ? this.#questions : [];
    const found = (page?.questions ?? []).filter((q) => !kept.some(({ id }) => id === q.id)).map((q) => latest(q, this.#meanwhile));
    this.#questions = [...kept, ...found];
    this.#loading = page ? "idle" : "failed";
    this.#next = page ? (page.next ?? "") : after;
    this.#empty = !page ? [words.unreachable] : search ? [words.noMatch, words.noMatchHelp] : filter.active ? [words.noMatchHere] : [words.noHistory];
    filter.notice(found.map((q) => q.agent));
    redraw();
    return Boolean(page);
  }
}
