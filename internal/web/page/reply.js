// The controls of an open question, drawn from what it says it can take.

import { el, isComposing, say } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { exact, exactLine } from "./plain.js";
import { DENY, can, grants, isTurn } from "./question.js";
import { guard } from "./steady.js";
import { named, words } from "./words.js";

/** @import {Option, Question, Reply} from "./question.js" */

/** A touch keyboard has no Shift+Enter, so there Enter starts a line and the button sends. */
const onTouchScreen = () => matchMedia("(pointer: coarse)").matches;

export class ReplyForm {
  element = el("div", "reply");
  #problem = el("p", { className: "problem", role: "alert" });
  #q;
  #draft;
  #send;

  /**
   * @param {Question} q
   * @param {(reply: Reply) => void} send
   */
  constructor(q, send) {
    this.#q = q;
    this.#draft = loadDraft(q.id);
    this.#send = send;
    this.element.classList.toggle("grants", grants(q));
    const controls = grants(q) ? this.#verdicts() : isTurn(q) ? this.#nextPrompt() : this.#answers();
    this.element.append(...controls.filter((child) => child !== false), this.#problem);
    guard(this.element);
  }

  /** @param {string} problem Empty if there is none. */
  complain(problem) {
    say(this.#problem, problem);
  }

  /** Whether another tab has changed the draft since this form took it up. */
  isBehind() {
    const [saved, own] = [loadDraft(this.#q.id), this.#draft];
    return saved.text !== own.text || saved.queue !== own.queue || String(saved.ticks) !== String(own.ticks);
  }

  /**
   * Sends an option that takes no text, unless the person has written some, which would be dropped.
   * @param {number} i
   */
  #choose(i) {
    const { text, queue } = this.#draft;
    if (text.trim()) this.complain(grants(this.#q) ? words.reasonInTheWay(named(words.verdicts, this.#q.options?.[DENY]?.label ?? "")) : words.textInTheWay);
    else this.#send({ options: [i], queue });
  }

  #verdicts() {
    const q = this.#q;
    const buttons = (can(q, "choose") ? (q.options ?? []) : []).map((option, i) => {
      if (q.incomplete && i !== DENY) return false;
      const press = () => (i === DENY ? this.#send({ options: [i], text: this.#draft.text }) : this.#choose(i));
      if (i > DENY) return optionButton({ label: exactLine(option.label), description: exact(option.description ?? "") }, i, press);
      return forOption(i, el("button", { className: i === DENY ? "button" : "button primary", onclick: press }, named(words.verdicts, option.label)));
    });
    const [allow, deny, ...wider] = buttons;
    // Text alone never settles these, so Enter only leads to the button that takes it.
    const reason = this.#field(q.kind === "plan" ? words.planReason : words.denyReason, () => deny && deny.focus());
    return [el("div", "row verdicts", allow, deny), can(q, "text") && reason, ...wider];
  }

  #nextPrompt() {
    const q = this.#q;
    const submit = () => (this.#draft.text.trim() ? this.#send({ text: this.#draft.text }) : this.complain(words.blankPrompt));
    const prompts = (can(q, "choose") ? (q.options ?? []) : []).map((option, i) =>
      forOption(i, el("button", { className: "button primary", onclick: () => this.#choose(i) }, named(words.verdicts, option.label))));
    const send = el("button", { className: "button send", onclick: submit }, words.send);
    const dismiss = el("button", { className: "quiet skip", onclick: () => this.#send({ skip: true }) }, words.dismiss);
    return [
      prompts.length > 0 && el("div", "row verdicts", ...prompts),
      el("div", "row", can(q, "text") && this.#field(words.nextPrompt, submit), can(q, "text") && send, can(q, "skip") && dismiss),
    ];
  }

  #answers() {
    const q = this.#q;
    const options = can(q, "choose") ? (q.options ?? []) : [];
    const choices = options.map((option, i) => (q.multi_select ? this.#tick(option, i) : optionButton(option, i, () => this.#choose(i))));
    const numbered = options.length > 0 && !q.multi_select;
    const submit = () => {
      const { text, ticks, queue } = this.#draft;
      if (ticks.length === 0 && !text.trim()) this.complain(words.blank);
      else this.#send(numbered ? { typed: text, numbered, queue } : { options: ticks, text, queue });
    };
    const label = options.length === 0 ? words.yourAnswer : q.multi_select ? words.addAnswer : words.otherAnswer;
    const send = el("button", { className: numbered ? "button send" : "button send primary", onclick: submit }, words.send);
    const skip = el("button", { className: "quiet skip", onclick: () => this.#send({ skip: true }) }, words.skip);
    const queue = this.#checkbox(this.#draft.queue, (checked) => (this.#draft.queue = checked));
    return [
      q.multi_select && el("p", "hint", words.chooseSeveral),
      choices.length > 0 && el("div", { className: "options", role: "group", ariaLabel: q.multi_select ? words.chooseSeveral : null }, ...choices),
      el("div", "row", can(q, "text") && this.#field(label, submit), (can(q, "text") || q.multi_select) && send, can(q, "skip") && skip),
      can(q, "queue") && el("label", "queue", queue, words.queue),
    ];
  }

  /**
   * @param {Option} option
   * @param {number} i
   */
  #tick(option, i) {
    const draft = this.#draft;
    const box = this.#checkbox(draft.ticks.includes(i), (checked) => {
      draft.ticks = checked ? [...draft.ticks, i] : draft.ticks.filter((tick) => tick !== i);
    });
    box.onkeydown = (event) => {
      if (event.key === "Enter" && !event.repeat) box.click();
    };
    return el("label", "option", forOption(i, box), optionText(option));
  }

  /**
   * @param {boolean} checked
   * @param {(checked: boolean) => void} edit
   */
  #checkbox(checked, edit) {
    const box = el("input", { type: "checkbox", checked });
    box.onchange = () => {
      edit(box.checked);
      this.#edited();
    };
    return box;
  }

  /**
   * @param {string} label
   * @param {() => void} enter
   */
  #field(label, enter) {
    const field = el("textarea", { rows: 1, placeholder: label, ariaLabel: label, value: this.#draft.text });
    field.oninput = () => {
      this.#draft.text = field.value;
      this.#edited();
    };
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      if (onTouchScreen() && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      if (!event.repeat) enter();
    };
    return field;
  }

  #edited() {
    saveDraft(this.#q, { ...this.#draft, sent: false });
    this.complain("");
  }
}

/**
 * Marks a control as the one that the option's number key leads to.
 * @template {HTMLElement} Control
 * @param {number} i
 * @param {Control} control
 */
function forOption(i, control) {
  control.dataset.option = String(i + 1);
  return control;
}

/** @param {Option} option */
const optionText = ({ label, description }) => el("span", "option-text", el("span", "label", label), description && el("span", "description", description));

/**
 * @param {Option} option
 * @param {number} i
 * @param {() => void} onclick
 */
function optionButton(option, i, onclick) {
  const number = el("span", { className: "number", ariaHidden: "true" }, String(i + 1));
  return forOption(i, el("button", { className: "option", onclick }, number, optionText(option)));
}
