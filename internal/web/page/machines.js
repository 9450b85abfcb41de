// The filter by machine, which shows once questions have come from more than one.

import { el, part } from "./dom.js";
import { words } from "./words.js";

/** @import {Question} from "./question.js" */

export class MachineFilter {
  #select = part("machine", HTMLSelectElement);
  /** @type {Set<string>} */
  #names = new Set();

  /** @param {() => void} changed */
  constructor(changed) {
    this.#select.onchange = changed;
  }

  /** The machine's name, or empty for all. */
  get chosen() {
    return this.#select.value;
  }

  /** @param {Question} q */
  admits(q) {
    return !this.chosen || q.agent.machine === this.chosen;
  }

  /** @param {Iterable<Question>} questions */
  notice(questions) {
    const known = this.#names.size;
    for (const { agent } of questions) {
      if (agent.machine) this.#names.add(agent.machine);
    }
    if (this.#names.size > known) this.draw();
  }

  draw() {
    const { chosen } = this;
    const options = [...this.#names].sort().map((name) => el("option", { value: name }, name));
    this.#select.replaceChildren(el("option", { value: "" }, words.allMachines), ...options);
    this.#select.value = chosen;
    this.#select.hidden = this.#names.size < 2;
  }
}
