// The Agents view: who is working and who has stopped, the longest stopped first.

import { about, badge, project, projectOf, status } from "./agent.js";
import * as api from "./api.js";
import { arrange, el, part } from "./dom.js";
import { headline } from "./headline.js";
import { linkTo } from "./question.js";
import { duration } from "./time.js";
import { Column } from "./view.js";
import { words } from "./words.js";

/** @import {News} from "./feed.js" */
/** @import {AgentStatus, Question} from "./question.js" */
/** @import {Scene} from "./view.js" */

export class AgentsView {
  #scene;
  #column;
  #list = part("roster", HTMLElement);
  /** @type {AgentStatus[]} */
  #agents = [];
  /** @type {"loading" | "loaded" | "failed"} */
  #status = "loading";
  /** Rows are kept while they read the same, and so keep the focus. @type {Map<string, HTMLElement>} */
  #rows = new Map();
  #fetching = false;
  #stale = false;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
    this.#column = new Column(scene.feed);
    void this.#load();
  }

  close() {
    this.#stale = false;
    this.#list.replaceChildren();
  }

  /** @param {News} news */
  draw(news) {
    if (news.connected || news.agents || news.changed.length > 0) void this.#load();
    const { feed, filter } = this.#scene;
    const agents = this.#agents.filter((agent) => filter.admits(agent));
    this.#rows = new Map(agents.map((agent) => {
      const q = feed.questions.get(agent.question ?? "");
      const key = JSON.stringify([agent, projectOf(agent), q?.id]);
      return [key, this.#rows.get(key) ?? row(agent, q)];
    }));
    arrange(this.#list, [...this.#rows.values()]);
    const none = filter.active ? [words.noMatchHere] : [words.noneRunning, words.noneRunningHelp];
    this.#column.draw({
      heading: agents.length > 0 ? words.running(agents.length) : words.agents,
      questions: [],
      empty: agents.length > 0 ? undefined : { loading: undefined, loaded: none, failed: [words.unreachable] }[this.#status],
    });
  }

  /** Fetches the list, and once more if it changed meanwhile, however often that was. */
  async #load() {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#stale) {
      this.#stale = false;
      const agents = await api.agents().catch(() => undefined);
      this.#agents = agents ?? this.#agents;
      this.#status = agents ? "loaded" : "failed";
      this.#scene.filter.notice(this.#agents);
      this.#scene.redraw();
    }
    this.#fetching = false;
  }
}

/**
 * @param {AgentStatus} agent
 * @param {Question} [q] What it has stopped at.
 */
function row(agent, q) {
  const content = [badge(agent), project(agent), el("p", "activity", status(agent.state), " ", duration(agent.since)), about(agent), q && el("p", "headline", headline(q))];
  return el("li", "", agent.question ? el("a", { href: linkTo(agent.question) }, ...content) : el("div", "", ...content));
}
