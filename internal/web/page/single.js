// One question by itself, open or settled: where a link from chat leads.

import * as api from "./api.js";
import { Column, latest } from "./view.js";
import { words } from "./words.js";

/** @import {News} from "./feed.js" */
/** @import {Question} from "./question.js" */
/** @import {Scene} from "./view.js" */

export class SingleView {
  #scene;
  #column;
  #id;
  /** @type {Question | undefined} */
  #question;
  /** @type {string[] | undefined} */
  #empty;

  /**
   * @param {Scene} scene
   * @param {string} id
   */
  constructor(scene, id) {
    this.#scene = scene;
    this.#column = new Column(scene.feed, true);
    this.#id = id;
    void this.#load();
  }

  close() {}

  /** @param {News} news */
  draw(news) {
    const q = this.#scene.feed.questions.get(this.#id) ?? this.#question ?? news.changed.find(({ id }) => id === this.#id);
    this.#question = q && latest(q, news);
    if (news.connected && !q) void this.#load();
    this.#column.draw({
      heading: words.oneQuestion,
      questions: this.#question ? [this.#question] : [],
      empty: this.#empty,
      more: { label: words.backToInbox, press: () => (location.hash = "") },
    });
  }

  async #load() {
    try {
      const q = await api.get(this.#id);
      if (q.rev > (this.#question?.rev ?? 0)) this.#question = q;
    } catch (error) {
      this.#empty = error instanceof api.Refusal && error.code === "not_found" ? [words.notFound, words.notFoundHelp] : [words.unreachable];
    }
    this.#scene.redraw();
  }
}
