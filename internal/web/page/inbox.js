// The inbox: what waits, oldest first; then the agents that have stopped; and the receipts of what was just settled.

import { part, say } from "./dom.js";
import { unsentText } from "./drafts.js";
import { isFinished, isOpen, isTurn, isWaiting, turnsLast } from "./question.js";
import { visibleOpenCards } from "./steady.js";
import { Column } from "./view.js";
import { words } from "./words.js";

/** @import {Question} from "./question.js" */
/** @import {Scene} from "./view.js" */

/** How many open cards are drawn at a time, however many wait. Receipts have as many places of their own. */
const PAGE = 40;
/** How long a receipt stays at the least. */
const LINGER_MS = 8000;

/**
 * Text that was typed and never sent goes only by its own button.
 * @param {Question} q
 */
const isClearable = (q) => !isWaiting(q) && !unsentText(q);

export class InboxView {
  #scene;
  #column;
  #limit = PAGE;
  #clear = part("clear", HTMLButtonElement);
  /** When each receipt may go. @type {Map<string, number>} */
  #due = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #closed = new AbortController();

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
    this.#column = new Column(scene.feed);
    const { signal } = this.#closed;
    const tidy = () => this.#tidy();
    addEventListener("blur", tidy, { signal });
    document.addEventListener("visibilitychange", tidy, { signal });
    document.documentElement.addEventListener("mouseleave", tidy, { signal });
    this.#clear.addEventListener("click", () => {
      scene.feed.dismiss(this.#listed().filter(isClearable).map((q) => q.id));
      this.#column.cards.values().next().value?.element.focus({ preventScroll: true });
    }, { signal });
    scene.feed.dropFinished();
  }

  close() {
    this.#closed.abort();
    clearTimeout(this.#timer);
    this.#clear.hidden = true;
  }

  #listed() {
    const { feed, filter } = this.#scene;
    return turnsLast(feed.questions.values()).filter((q) => filter.admits(q.agent));
  }

  /** @param {Question[]} listed */
  #drawn(listed) {
    let open = 0;
    let receipts = 0;
    return listed.filter((q) => (isOpen(q) ? ++open <= this.#limit : ++receipts <= this.#limit) || this.#column.cards.has(q.id));
  }

  draw() {
    const { feed, filter, redraw } = this.#scene;
    const listed = this.#listed();
    const drawn = this.#drawn(listed);
    const rest = listed.length - drawn.length;
    const press = () => {
      const first = listed.find((q) => !this.#column.cards.has(q.id));
      this.#limit += PAGE;
      redraw();
      this.#column.cards.get(first?.id ?? "")?.element.focus({ preventScroll: true });
    };
    const open = listed.filter(isOpen);
    const hidden = [...feed.questions.values()].filter(isOpen).length - open.length;
    const showAll = hidden > 0 ? { label: words.showAll(hidden), press: () => filter.clear() } : undefined;
    this.#column.draw({
      heading: heading(open),
      questions: drawn,
      empty: !feed.loaded ? undefined : filter.active ? [words.noMatchHere] : [words.allClear, words.allClearHelp],
      more: rest > 0 ? { label: `${words.showMore} · ${words.andMore(rest)}`, press } : showAll,
    });
    say(this.#clear, words.clear);
    this.#clear.hidden = !listed.some(isClearable);
    this.#schedule();
  }

  #schedule() {
    const now = performance.now();
    const finished = [...this.#scene.feed.questions.values()].filter((q) => isFinished(q) && !unsentText(q));
    this.#due = new Map(finished.map((q) => [q.id, this.#due.get(q.id) ?? now + LINGER_MS]));
    const next = [...this.#due.values()].reduce((soonest, due) => (due > now ? Math.min(soonest, due) : soonest), Infinity);
    clearTimeout(this.#timer);
    if (next < Infinity) this.#timer = setTimeout(() => this.#tidy(), Math.ceil(next - now) + 1);
  }

  /** Removes old receipts, unless that would move a question that somebody may be about to answer. */
  #tidy() {
    const attended = !document.hidden && (document.hasFocus() || document.documentElement.matches(":hover"));
    const frozen = attended && visibleOpenCards().length > 0;
    const now = performance.now();
    const gone = [...this.#due].filter(([id, due]) => {
      const card = this.#column.cards.get(id);
      const kept = card && (frozen || card.needsReading || (attended && card.element.matches(":hover, :focus-within")));
      return due <= now && !kept;
    });
    if (gone.length > 0) this.#scene.feed.dismiss(gone.map(([id]) => id));
    else this.#schedule();
  }
}

/** @param {Question[]} open */
function heading(open) {
  const stopped = open.filter(isTurn).length;
  const waiting = open.length - stopped;
  if (stopped === 0) return waiting > 0 ? words.waiting(waiting) : words.inbox;
  return waiting > 0 ? `${words.waitingBriefly(waiting)} · ${words.stopped(stopped)}` : words.stopped(stopped);
}
