// Every string reaches the page through here, and so stays text.

import { plain, plainLine } from "./plain.js";

/**
 * Returns the start of a text, on one line.
 * @param {string} text
 */
export function excerpt(text) {
  const length = 160;
  return plainLine(text.slice(0, length).replace(/\p{Cs}$/u, "")) + (text.length > length ? "…" : "");
}

/** @typedef {Node | string | false | undefined} Child */

/**
 * Replaces an element's children, leaving out the empty ones.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (!child ? [] : typeof child === "string" ? plain(child) : child)));
}

/**
 * Makes an element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>} properties Or only its class.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? properties && { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * Returns an element of index.html.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function part(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * Sets an element's text only if it differs, since screen readers repeat what is set again.
 * @param {Element} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== plain(text)) fill(element, text);
}

/**
 * Makes these the children of parent. Those already in order are not touched,
 * so they keep their focus and an input method's unfinished text.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) {
    if (!wanted.has(child)) child.remove();
  }
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Tells a screen reader.
 * @param {string} text
 */
export function announce(text) {
  const log = part("announcer", HTMLElement);
  log.append(el("p", "", text));
  if (log.childElementCount > 5) log.firstElementChild?.remove();
}

/**
 * Whether a key belongs to an input method. Safari ends the composition before
 * it reports the Enter that confirmed it, which then shows only in keyCode.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
