// The part of a card that shows what an agent asked, or how it stopped.

import { about, badge, project } from "./agent.js";
import { drawDetail } from "./detail.js";
import { el, fill } from "./dom.js";
import { headline } from "./headline.js";
import { exact, exactLine } from "./plain.js";
import { drawProse } from "./prose.js";
import { isOpen, isTurn } from "./question.js";
import { steadily } from "./steady.js";
import { age, clock } from "./time.js";
import { named, words } from "./words.js";

/** @import {Child} from "./dom.js" */
/** @import {Question} from "./question.js" */

/**
 * "whole" is all that was asked, as every open card shows it; "traced" adds what happened since.
 * @typedef {"folded" | "whole" | "traced"} Size
 */

/** A longer context shows only its end until it is asked for. */
const CONTEXT_LENGTH = 360;
/** So does a longer message. */
const MESSAGE_LENGTH = 1200;

/** @param {Question} q */
export const drawHead = ({ id, agent, asked_at }) => [badge(agent), project(agent, `project-${id}`), age(asked_at), about(agent)];

/**
 * @param {Question} q
 * @param {Size} size
 * @returns {Child[]}
 */
export function drawBody(q, size) {
  /**
   * @param {string} text
   * @param {string} className
   */
  const title = (text, className = "") => el("h2", { id: `asks-${q.id}`, className }, text);
  if (q.erased && !q.question) return [title(words.gone)];
  if (size === "folded") return [title(headline(q))];
  if (isTurn(q)) return [eyebrow(q), ...(q.failed ? [title(q.question, "error")] : [title(headline(q), "unseen"), message(q, size)])];
  const announced = isOpen(q) && !q.can?.length;
  const directory = q.agent.dir ? el("code", "", exactLine(q.agent.dir)) : words.noDirectory;
  return [
    q.context && context(q.context, size === "traced" ? Infinity : q.index > 0 ? 0 : CONTEXT_LENGTH),
    eyebrow(q),
    title(q.kind === "approval" ? exact(q.question) : q.question), // an approval's may name a path
    q.detail && drawDetail(q),
    q.kind !== "question" && el("p", "directory", el("span", "", words.directory), " ", directory),
    q.incomplete && !announced && !(isOpen(q) && q.note) && el("p", "notice", words.incomplete), // or its note says why
  ];
}

/** @param {Question} q */
function eyebrow(q) {
  if (isTurn(q)) return el("p", "eyebrow", el("span", "kind", q.failed ? words.failed : words.finished));
  const facts = [q.count > 1 && words.position(q.index + 1, q.count), !q.blocking && words.worksOn, q.expires_at && words.expires(clock(q.expires_at, "short"))];
  return el("p", "eyebrow",
    el("span", "kind", named(words.kinds, q.kind)),
    q.header && q.header.toLowerCase() !== q.kind && el("span", "header", q.header),
    ...facts.map((fact) => fact && el("span", "", fact)));
}

/**
 * @param {string} text
 * @param {number} length How much of its end to show at first.
 */
function context(text, length) {
  const quote = el("blockquote", { className: "context", tabIndex: -1 }, text);
  if (text.length > length) fill(quote, expander(quote, words.showContext, () => text), length > 0 && `…${[...text].slice(-length).join("")}`);
  return quote;
}

/**
 * Makes a turn's last message. Its last paragraph stands for a long one.
 * @param {Question} q
 * @param {Size} size
 */
function message({ question, detail }, size) {
  const whole = detail || question;
  const holder = el("div", { className: "message", tabIndex: -1 });
  if (size === "traced" || whole === question || whole.length <= MESSAGE_LENGTH) fill(holder, drawProse(whole));
  else fill(holder, expander(holder, words.showMessage, () => drawProse(whole)), drawProse(question));
  return holder;
}

/**
 * Makes the button that gives an element its whole content.
 * @param {HTMLElement} holder
 * @param {string} label
 * @param {() => Child} whole
 */
function expander(holder, label, whole) {
  const expand = () => {
    fill(holder, whole());
    holder.focus({ preventScroll: true });
  };
  return el("button", { className: "link", onclick: () => steadily(expand, holder) }, label);
}
