// Keys that move the focus. None of them answers anything: that takes Enter or
// Space on the control itself.

import { isComposing, part } from "./dom.js";
import { onScreen } from "./steady.js";

/** @param {() => void} showHistory */
export function listenForKeys(showHistory) {
  /** The digits typed since any other key, or a move of the focus. */
  let digits = "";
  addEventListener("focusin", () => (digits = ""));
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (key === "Shift" || event.ctrlKey || event.metaKey || event.altKey || isComposing(event) || !(target instanceof HTMLElement)) return;
    const card = target.closest("article");
    if (target.matches("textarea, select, input:not([type=checkbox])")) {
      if (key === "Escape") card?.focus();
      return;
    }
    if (/^\d$/.test(key)) {
      if (card && !event.repeat) digits = focusOption(card, digits, key);
      return event.preventDefault();
    }
    digits = "";
    if (key === "/") {
      showHistory();
      part("search", HTMLInputElement).focus();
    } else if (/^[jk]$/i.test(key)) {
      step(card, key.toLowerCase() === "j" ? 1 : -1);
    } else if (/^t$/i.test(key)) {
      card?.querySelector("textarea")?.focus();
    } else {
      return;
    }
    event.preventDefault();
  });
}

/**
 * Moves to the option that a number names. If none has it, the focus leaves the
 * options, so that Enter cannot send the one that was named before.
 * @param {HTMLElement} card
 * @param {string} before The digits so far, which count only where options have several.
 * @param {string} digit
 * @returns {string} The digits that the next one adds to.
 */
function focusOption(card, before, digit) {
  const number = card.querySelector('[data-option="10"]') ? before + digit : digit;
  const control = card.querySelector(`[data-option="${number}"]`);
  (control instanceof HTMLElement ? control : card).focus({ preventScroll: !control });
  return number;
}

/**
 * @param {HTMLElement | null} from
 * @param {1 | -1} direction
 */
function step(from, direction) {
  const cards = [...document.querySelectorAll("article")];
  const next = from ? cards[cards.indexOf(from) + direction] : (cards.find(onScreen) ?? cards[0]);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}
