// Keys that move the focus. None of them answers anything: that takes Enter or
// Space on the control itself.

import { isComposing, part } from "./dom.js";
import { onScreen } from "./steady.js";

/** @param {() => void} showHistory */
export function listenForKeys(showHistory) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || isComposing(event) || !(target instanceof HTMLElement)) return;
    const card = target.closest("article");
    if (target.matches("textarea, select, input:not([type=checkbox])")) {
      if (key === "Escape") card?.focus();
      return;
    }
    if (key === "/") {
      showHistory();
      part("search", HTMLInputElement).focus();
    } else if (/^[jk]$/i.test(key)) {
      step(card, key.toLowerCase() === "j" ? 1 : -1);
    } else if (/^[1-9t]$/i.test(key)) {
      const control = card?.querySelector(/\d/.test(key) ? `[data-option="${key}"]` : "textarea");
      if (control instanceof HTMLElement) control.focus();
    } else {
      return;
    }
    event.preventDefault();
  });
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
