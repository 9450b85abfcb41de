// The menu that narrows every list to one machine or one project. It shows once there are two of either.

import { noticeDirectory, shortName } from "./agent.js";
import { el, part } from "./dom.js";
import { words } from "./words.js";

/** @import {Agent} from "./question.js" */

export class Filter {
  #select = part("filter", HTMLSelectElement);
  /** @type {Set<string>} */
  #machines = new Set();
  /** @type {Set<string>} */
  #dirs = new Set();
  /** The choice, as the daemon's listing takes it. @type {{machine?: string, dir?: string}} */
  query = {};
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    this.#select.onchange = () => {
      this.query = Object.fromEntries(new URLSearchParams(this.#select.value));
      changed();
    };
  }

  get active() {
    return this.#select.value !== "";
  }

  clear() {
    this.#select.value = "";
    this.query = {};
    this.#changed();
  }

  /** Forgets the choice and all the names, which a browser that is signed out has no business with. */
  reset() {
    this.#machines.clear();
    this.#dirs.clear();
    this.#select.value = "";
    this.query = {};
    this.draw();
  }

  /** @param {Agent} agent */
  admits(agent) {
    const { machine, dir } = this.query;
    return (!machine || agent.machine === machine) && (!dir || agent.dir === dir);
  }

  /** @param {Agent[]} agents */
  notice(agents) {
    const known = this.#machines.size + this.#dirs.size;
    for (const { machine, dir } of agents) {
      if (machine) this.#machines.add(machine);
      if (!dir || this.#dirs.has(dir)) continue;
      this.#dirs.add(dir);
      noticeDirectory(dir);
    }
    if (this.#machines.size + this.#dirs.size > known) this.draw();
  }

  draw() {
    const chosen = this.#select.value;
    const groups = [group(words.machines, "machine", this.#machines, String), group(words.projects, "dir", this.#dirs, shortName)].flat();
    this.#select.replaceChildren(el("option", { value: "" }, words.everything), ...groups);
    this.#select.value = chosen;
    this.#select.hidden = groups.length === 0;
  }
}

/**
 * @param {string} label
 * @param {keyof Filter["query"]} field
 * @param {Set<string>} values
 * @param {(value: string) => string} name
 */
function group(label, field, values, name) {
  const options = [...values].map((value) => el("option", { value: String(new URLSearchParams({ [field]: value })) }, name(value)));
  return options.length < 2 ? [] : [el("optgroup", { label }, ...options.sort((a, b) => a.text.localeCompare(b.text)))];
}
