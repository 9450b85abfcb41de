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
    if (news.forgotten?.includes(this.#id)) this.#show(undefined);
    if (news.connected) void this.#load();
    this.#column.draw({
      heading: words.oneQuestion,
      questions: this.#question ? [this.#question] : [],
      empty: this.#empty,
      more: { label: words.backToInbox, press: () => (location.hash = "") },
    });
  }

  async #load() {
    const before = this.#question;
    try {
      const q = await api.get(this.#id);
      if (this.#question === before) this.#show(q); // or else the stream has brought something newer
    } catch {
      this.#empty = [words.unreachable];
    }
    this.#scene.redraw();
  }

  /** @param {Question | undefined} q */
  #show(q) {
    this.#question = q;
    this.#empty = [words.notFound, words.notFoundHelp];
  }
}
