// One question, from its asking to its receipt.

import { projectOf } from "./agent.js";
import * as api from "./api.js";
import { drawBody, drawHead } from "./asked.js";
import { announce, el, fill, say } from "./dom.js";
import { loadDraft, saveDraft, unsentText } from "./drafts.js";
import { headline } from "./headline.js";
import { asErased, grants, isOpen, isWaiting } from "./question.js";
import { drawReceipt, drawTimeline, outcomeText } from "./receipt.js";
import { ReplyForm } from "./reply.js";
import { steadily } from "./steady.js";
import { noteText, words } from "./words.js";

/** @import {Feed} from "./feed.js" */
/** @import {Answer, Question, Reply} from "./question.js" */

export class Card {
  element = el("article", { className: "card", tabIndex: -1 });
  #head = el("header", "");
  #body = el("div", "body");
  #foot = el("div", "foot");
  #note = el("p", "notice");
  #progress = el("p", { className: "progress", role: "status" });
  #toggle = el("button", { className: "quiet toggle", onclick: () => this.#toggleDetails() }, words.details);
  /** @type {ReplyForm | undefined} */
  #form;

  #feed;
  /** @type {import("./asked.js").Size} */
  #size;
  /** The project's name as drawn. It grows when another folder of that name turns up. */
  #project = "";
  /** The unsent text as drawn. */
  #unsent = "";
  #sending = false;
  /** What this card sent after something else had settled the question. @type {Answer | undefined} */
  #tooLate;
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
    return Boolean(this.#tooLate || unsentText(this.q));
  }

  /** @param {Question} q */
  update(q) {
    const before = this.q;
    if (projectOf(q.agent) !== this.#project) this.#drawHead();
    this.#followDraft();
    if (q === before) return;
    this.q = q;
    const focused = this.element.matches(":focus-within");
    let redraw = q.detail !== before.detail || asked(q) !== asked(before);
    if (isOpen(q)) {
      this.#tooLate = undefined; // on a hub, what came first may be refused by its machine
      redraw ||= this.#size === "folded";
      if (this.#size === "folded") this.#size = "whole";
    } else if (this.#sending && (q.answer?.by === "web" || q.erased) && this.#size === "whole") {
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
    if (outcomeText(q) !== outcomeText(before)) announce(`${headline(q)} — ${outcomeText(q)}`);
  }

  /** Takes up what another tab has done to the draft. */
  #followDraft() {
    if (this.#form?.isBehind()) this.#form = undefined;
    else if (isOpen(this.q) || this.#unsent === this.#unsentText()) return;
    this.#drawFoot();
  }

  /** Until the call returns, it is not known whether the draft became the answer. */
  #unsentText() {
    return this.#sending ? "" : unsentText(this.q);
  }

  #drawHead() {
    this.#project = projectOf(this.q.agent);
    fill(this.#head, ...drawHead(this.q));
  }

  #drawQuestion() {
    this.element.dataset.kind = this.q.kind;
    this.element.classList.toggle("failed", Boolean(this.q.failed));
    this.element.classList.toggle("folded", this.#size === "folded");
    this.#drawHead();
    fill(this.#body, ...drawBody(this.q, this.#size));
  }

  #drawFoot() {
    const { q } = this;
    this.element.dataset.state = q.state;
    if (!isOpen(q)) return this.#drawReceipt();
    const announced = !q.can?.length;
    const note = [noteText(q.note) || (announced && words.terminalOnly), announced && q.agent.place && words.terminalAt(q.agent.place)];
    say(this.#note, note.filter(Boolean).join("\n"));
    if (this.#form) return; // drawing it again would interrupt typing
    if (!announced) this.#form = new ReplyForm(q, (reply) => void this.#send(reply));
    fill(this.#foot, this.#form?.element, this.#note, this.#progress);
  }

  #drawReceipt() {
    const { q } = this;
    const refocus = document.activeElement === this.#toggle;
    const discard = el("button", { className: "link", onclick: () => this.#feed.dismiss([q.id]) }, words.discard);
    this.#unsent = this.#unsentText();
    this.#toggle.ariaExpanded = String(this.#size === "traced");
    fill(this.#foot,
      drawReceipt(q, this.#toggle, this.#tooLate),
      this.#unsent && el("div", "notice returned", el("p", "", `${words.unsent}\n`, el("span", "unsent", this.#unsent)), !isWaiting(q) && discard),
      this.#size === "traced" && drawTimeline(q));
    if (refocus) this.#toggle.focus({ preventScroll: true });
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
    const { id } = this.q;
    this.#showSending(true);
    try {
      const answered = await api.answer(id, { ...reply, saw_all: this.#showsAll() }, this.#lastTry.key);
      const draft = loadDraft(id);
      if (draft.text === (reply.typed ?? reply.text)) saveDraft(this.q, { ...draft, sent: true });
      this.#accept(answered);
    } catch (error) {
      this.#showSending(false); // whatever settled it, this reply did not
      this.#refused(reply, error);
    } finally {
      this.#showSending(false);
      if (!isOpen(this.q)) this.#followDraft();
    }
  }

  /** @param {Question} q As a call returned it, with no headline. */
  #accept(q) {
    this.#feed.accept({ ...q, headline: this.q.headline, headline_zh: this.q.headline_zh });
  }

  /** @param {boolean} sending */
  #showSending(sending) {
    this.#sending = sending;
    this.element.ariaBusy = sending ? "true" : null;
    say(this.#progress, sending ? words.sending : "");
  }

  #showsAll() {
    return grants(this.q) && this.#body.querySelectorAll(".detail, .directory").length === 2;
  }

  /**
   * @param {Reply} reply
   * @param {unknown} error
   */
  #refused(reply, error) {
    if (!(error instanceof api.Refusal)) {
      steadily(() => this.#form?.complain(words.noVerdict));
    } else if (error.question || error.code === "not_found") {
      this.#tooLate = { selected: reply.options?.map((i) => this.q.options?.[i]?.label ?? ""), skipped: reply.skip };
      this.#accept(error.question ?? asErased(this.q));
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
 * Returns all that a card shows of what was asked, but for the detail, for comparing.
 * @param {Question} q
 */
const asked = (q) => JSON.stringify([q.kind, q.header, q.question, q.options, q.incomplete, q.agent]);
