// One question, from its asking to its receipt.

import { badge, productOf, projectOf } from "./agent.js";
import * as api from "./api.js";
import { drawDetail } from "./detail.js";
import { announce, el, excerpt, fill, say } from "./dom.js";
import { grants, isOpen } from "./question.js";
import { drawReceipt, drawTimeline, outcomeText } from "./receipt.js";
import { ReplyForm } from "./reply.js";
import { steadily } from "./steady.js";
import { loadDraft } from "./storage.js";
import { age, clock } from "./time.js";
import { named, noteText, words } from "./words.js";

/** @import {Feed} from "./feed.js" */
/** @import {Question, Reply} from "./question.js" */

/** A longer context shows only its end until it is asked for. */
const CONTEXT_LENGTH = 360;

export class Card {
  element = el("article", { className: "card", tabIndex: -1 });
  #head = el("header", "");
  #body = el("div", "body");
  #foot = el("div", "foot");
  #note = el("p", "notice");
  #toggle = el("button", { className: "quiet toggle", onclick: () => this.#toggleDetails() }, words.details);
  /** @type {ReplyForm | undefined} */
  #form;

  #feed;
  /**
   * "whole" is all that was asked, as every open card shows it; "traced" adds what happened since.
   * @type {"folded" | "whole" | "traced"}
   */
  #size;
  #sending = false;
  #tooLate = false;
  #lastTry = { reply: "", key: "" };

  /**
   * @param {Question} q
   * @param {Feed} feed
   * @param {boolean} [traced]
   */
  constructor(q, feed, traced = false) {
    this.q = q;
    this.#feed = feed;
    this.#size = traced ? "traced" : isOpen(q) ? "whole" : "folded";
    this.element.dataset.id = q.id;
    this.element.setAttribute("aria-labelledby", `project-${q.id} asks-${q.id}`);
    this.element.append(this.#head, this.#body, this.#foot);
    this.#drawQuestion();
    this.#drawFoot();
  }

  /** Whether the card holds something that its reader has not been told anywhere else. */
  get needsReading() {
    return this.#tooLate || Boolean(this.#unsent());
  }

  /** @param {Question} q */
  update(q) {
    const before = this.q;
    if (q === before) return;
    this.q = q;
    const focused = this.element.matches(":focus-within");
    let redraw = asked(q) !== asked(before);
    if (isOpen(q)) {
      redraw ||= this.#size === "folded";
      if (this.#size === "folded") this.#size = "whole";
    } else if (this.#sending && q.answer?.by === "web" && this.#size === "whole") {
      this.#size = "folded";
      redraw = true;
    }
    if (redraw || String(q.can) !== String(before.can)) {
      // A card that is settled elsewhere keeps its size, so that the ones below stay put.
      const hold = !redraw && !q.can?.length && this.#size === "whole" && !this.needsReading;
      this.#foot.style.height = hold ? `${this.#foot.getBoundingClientRect().height}px` : "";
      this.#form = undefined;
    }
    if (redraw) this.#drawQuestion();
    this.#drawFoot();
    if (focused && !this.element.matches(":focus-within")) this.element.focus({ preventScroll: true });
    if (outcomeText(q) !== outcomeText(before)) announce(`${excerpt(q.question)} — ${outcomeText(q)}`);
  }

  #drawQuestion() {
    const { q } = this;
    const folded = this.#size === "folded";
    this.element.dataset.kind = q.kind;
    this.element.classList.toggle("folded", folded);
    fill(this.#head, ...heading(q));
    const title = el("h2", { id: `asks-${q.id}` }, folded ? excerpt(q.question) : q.question);
    if (folded) {
      fill(this.#body, title, q.detail && el("p", "excerpt", excerpt(q.detail)));
      return;
    }
    const directory = el("p", "directory", el("span", "", words.directory), " ", q.agent.dir ? el("code", "", q.agent.dir) : words.noDirectory);
    fill(this.#body,
      q.context && context(q.context, this.#size === "traced" ? Infinity : q.index > 0 ? 0 : CONTEXT_LENGTH),
      eyebrow(q),
      title,
      q.detail && drawDetail(q),
      q.kind !== "question" && directory,
      q.incomplete && el("p", "notice", words.incomplete));
  }

  #drawFoot() {
    const { q } = this;
    this.element.dataset.state = q.state;
    if (!isOpen(q)) {
      const unsent = this.#unsent();
      const refocus = document.activeElement === this.#toggle;
      this.#toggle.ariaExpanded = String(this.#size === "traced");
      fill(this.#foot,
        drawReceipt(q, this.#toggle),
        this.#tooLate && el("p", { className: "notice", role: "alert" }, words.tooLate),
        unsent && el("p", "notice", `${words.unsent}\n`, el("span", "unsent", unsent)),
        this.#size === "traced" && drawTimeline(q));
      if (refocus) this.#toggle.focus({ preventScroll: true });
      return;
    }
    say(this.#note, noteText(q.note) || (q.can?.length ? "" : words.terminalOnly));
    if (this.#form) return; // drawing it again would interrupt typing
    if (q.can?.length) this.#form = new ReplyForm(q, (reply) => void this.#send(reply));
    fill(this.#foot, this.#form?.element, this.#note);
  }

  #unsent() {
    const { text } = loadDraft(this.q.id);
    return text.trim() && text !== this.q.answer?.custom ? text : "";
  }

  #toggleDetails() {
    steadily(() => {
      this.#size = this.#size === "traced" ? "folded" : "traced";
      this.#foot.style.height = "";
      this.#drawQuestion();
      this.#drawFoot();
    }, this.element);
  }

  /** @param {Reply} reply */
  async #send(reply) {
    if (this.#sending) return;
    const encoded = JSON.stringify(reply);
    // crypto.randomUUID is missing over plain HTTP.
    if (encoded !== this.#lastTry.reply) this.#lastTry = { reply: encoded, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    this.#sending = true;
    this.element.ariaBusy = "true";
    try {
      this.#feed.accept(await api.answer(this.q.id, { ...reply, saw_all: this.#showsAll() }, this.#lastTry.key));
    } catch (error) {
      this.#sending = false; // whatever settled it, this reply did not
      this.#refused(error);
    } finally {
      this.#sending = false;
      this.element.ariaBusy = null;
    }
  }

  #showsAll() {
    return grants(this.q) && this.#body.querySelector(".detail ~ .directory") !== null;
  }

  /** @param {unknown} error */
  #refused(error) {
    if (!(error instanceof api.Refusal)) {
      steadily(() => this.#form?.complain(words.noVerdict));
    } else if (error.question) {
      this.#tooLate = true;
      this.#feed.accept(error.question);
      steadily(() => {
        this.#foot.style.height = "";
        this.#drawFoot();
      });
    } else {
      steadily(() => this.#form?.complain(error.code === "limit" ? words.tooLong : error.message));
    }
  }
}

/**
 * Returns all that a card shows of what was asked, for comparing.
 * @param {Question} q
 */
const asked = (q) => JSON.stringify([q.kind, q.header, q.question, q.detail, q.options, q.incomplete, q.agent]);

/** @param {Question} q */
function heading({ id, agent, asked_at }) {
  const project = el("strong", { id: `project-${id}`, title: excerpt(agent.dir ?? "") }, projectOf(agent));
  return [
    badge(agent),
    el("p", "", project, " ", agent.branch && el("span", "branch", agent.branch)),
    age(asked_at),
    el("p", "about", [agent.dir && productOf(agent), agent.machine, agent.title].filter(Boolean).join(" · ")),
  ];
}

/** @param {Question} q */
function eyebrow(q) {
  const facts = [q.count > 1 && words.position(q.index + 1, q.count), !q.blocking && words.worksOn, q.expires_at && words.expires(clock(q.expires_at, "short"))];
  return el("p", "eyebrow",
    el("span", "kind", named(words.kinds, q.kind)),
    q.header && el("span", "header", q.header),
    ...facts.map((fact) => fact && el("span", "", fact)));
}

/**
 * @param {string} text
 * @param {number} length How much of its end to show at first.
 */
function context(text, length) {
  const quote = el("blockquote", { className: "context", tabIndex: -1 }, text);
  if (text.length <= length) return quote;
  const expand = () => {
    fill(quote, text);
    quote.focus({ preventScroll: true });
  };
  const end = length > 0 && `…${[...text].slice(-length).join("")}`;
  fill(quote, el("button", { className: "link", onclick: () => steadily(expand, quote) }, words.showContext), end);
  return quote;
}
