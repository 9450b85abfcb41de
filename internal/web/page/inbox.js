// The inbox: what waits, oldest first, and the receipts of what was just settled.

import { part, say } from "./dom.js";
import { isFinished, isOpen, isWaiting } from "./question.js";
import { visibleOpenCards } from "./steady.js";
import { Column } from "./view.js";
import { words } from "./words.js";

/** @import {Scene} from "./view.js" */

/** How many cards are drawn at a time, however many questions wait. */
const PAGE = 40;
/** How long a receipt stays at the least. */
const LINGER_MS = 8000;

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
      scene.feed.forget(this.#listed().filter((q) => !isWaiting(q)).map((q) => q.id));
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
    const { feed, machines } = this.#scene;
    return [...feed.questions.values()].filter((q) => machines.admits(q));
  }

  draw() {
    const listed = this.#listed();
    const open = listed.filter(isOpen).length;
    const rest = listed.length - this.#limit;
    const press = () => {
      const first = listed[this.#limit];
      this.#limit += PAGE;
      this.#scene.redraw();
      this.#column.cards.get(first?.id ?? "")?.element.focus({ preventScroll: true });
    };
    this.#column.draw({
      heading: open > 0 ? words.waiting(open) : words.inbox,
      questions: listed.slice(0, this.#limit),
      empty: this.#scene.feed.loaded ? [words.allClear, words.allClearHelp] : undefined,
      more: rest > 0 ? { label: `${words.showMore} · ${words.andMore(rest)}`, press } : undefined,
    });
    say(this.#clear, words.clear);
    this.#clear.hidden = listed.every(isWaiting);
    this.#schedule();
  }

  #schedule() {
    const now = performance.now();
    const finished = [...this.#scene.feed.questions.values()].filter(isFinished);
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
    if (gone.length > 0) this.#scene.feed.forget(gone.map(([id]) => id));
    else this.#schedule();
  }
}
