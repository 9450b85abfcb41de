// The main column, which the inbox, the history and a single question take turns to fill.

import { Card } from "./card.js";
import { arrange, el, fill, part, say } from "./dom.js";

/** @import {Feed, News} from "./feed.js" */
/** @import {Question} from "./question.js" */

/**
 * @typedef {object} View
 * @property {(news: News) => void} draw
 * @property {() => void} close
 */

/**
 * What a view is given.
 * @typedef {object} Scene
 * @property {Feed} feed
 * @property {import("./filter.js").Filter} filter
 * @property {() => void} redraw Asks for a call of draw.
 */

export class Column {
  /** @type {Map<string, Card>} */
  cards = new Map();
  #feed;
  #traced;

  /**
   * @param {Feed} feed
   * @param {boolean} [traced] Whether its cards begin with all their details.
   */
  constructor(feed, traced = false) {
    this.#feed = feed;
    this.#traced = traced;
  }

  /**
   * @param {object} content
   * @param {string} content.heading
   * @param {Question[]} content.questions
   * @param {string[]} [content.empty] A title and its explanation, shown if there are no questions.
   * @param {{label: string, press: () => void, busy?: boolean}} [content.more]
   */
  draw({ heading, questions, empty, more }) {
    say(part("heading", HTMLElement), heading);
    this.cards = new Map(questions.map((q) => {
      const card = this.cards.get(q.id) ?? new Card(q, this.#feed, this.#traced);
      card.update(q);
      return [q.id, card];
    }));
    arrange(part("cards", HTMLElement), [...this.cards.values()].map((card) => card.element));

    const message = part("empty", HTMLElement);
    message.hidden = questions.length > 0 || !empty;
    fill(message, ...(empty ?? []).map((text) => el("p", "", text)));

    const button = part("more", HTMLButtonElement);
    button.hidden = !more;
    button.onclick = more && !more.busy ? more.press : null;
    button.ariaDisabled = more?.busy ? "true" : null; // a disabled button would lose the focus
    say(button, more?.label ?? "");
  }
}

/**
 * Returns the later of a question and what the news says of it.
 * @param {Question} q
 * @param {News} news
 */
export const latest = (q, news) => news.changed.findLast((next) => next.id === q.id && next.rev > q.rev) ?? q;
