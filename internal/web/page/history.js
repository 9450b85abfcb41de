// The history: what is no longer open, newest first, searched by the daemon.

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
    this.#questions = this.#questions.map((q) => latest(q, news));
    const unlisted = news.changed.some((q) => !isOpen(q) && !this.#column.cards.has(q.id));
    // Somebody who has gone past the first page is reading, and is left in peace.
    if ((news.connected || unlisted) && this.#questions.length <= PAGE) this.#timer ??= setTimeout(() => void this.#load(""), PAUSE_MS);
    this.#column.draw({
      heading: words.history,
      questions: this.#questions,
      empty: this.#empty,
      more: this.#next ? { label: words.showMore, press: () => void this.#load(this.#next) } : undefined,
    });
  }

  /**
   * Fetches the first page, or adds the one after a cursor. It returns whether it did.
   * @param {string} after
   */
  async #load(after) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const turn = ++this.#turn;
    const search = this.#search.value.trim();
    const { machines, redraw } = this.#scene;
    const page = await api.list({ state: STATES, order: "newest", limit: String(PAGE), machine: machines.chosen, search, after }).catch(() => undefined);
    if (turn !== this.#turn) return false;
    const found = (page?.questions ?? []).map((q) => {
      const shown = this.#column.cards.get(q.id)?.q;
      return shown && shown.rev >= q.rev ? shown : q;
    });
    this.#questions = after ? [...this.#questions, ...found] : found;
    this.#next = page ? (page.next ?? "") : after;
    this.#empty = !page ? [words.unreachable] : search ? [words.noMatch, words.noMatchHelp] : [words.noHistory];
    machines.notice(found);
    redraw();
    return Boolean(page);
  }
}
