// Times, in the reader's language and zone.

import { el, say } from "./dom.js";
import { language, words } from "./words.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/**
 * Returns how long ago a time was, in the largest unit that suits it.
 * @param {string} time
 * @returns {[number, Intl.RelativeTimeFormatUnit]}
 */
function passedSince(time) {
  const passed = Math.max(0, Date.now() - Date.parse(time));
  return passed < HOUR ? [Math.floor(passed / MINUTE), "minute"] : passed < 2 * DAY ? [Math.floor(passed / HOUR), "hour"] : [Math.floor(passed / DAY), "day"];
}

/** @param {string} time */
function ago(time) {
  const [amount, unit] = passedSince(time);
  return amount === 0 ? words.justNow : new Intl.RelativeTimeFormat(language, { style: "narrow" }).format(-amount, unit);
}

/** @param {string} time */
function lasting(time) {
  const [amount, unit] = passedSince(time);
  return (amount === 0 ? "<" : "") + (amount || 1).toLocaleString(language, { style: "unit", unit, unitDisplay: "narrow" });
}

/**
 * Returns the time of day, with the date unless it is today.
 * @param {string} time
 * @param {"short" | "medium"} timeStyle
 */
export function clock(time, timeStyle) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language, { dateStyle: today ? undefined : "medium", timeStyle });
}

/**
 * Makes an element that says how long ago a time was.
 * @param {string} time
 */
export const age = (time) => el("time", { className: "age", dateTime: time, title: clock(time, "medium") }, ago(time));

/**
 * Makes an element that says how long it has been since a time.
 * @param {string} time
 */
export const duration = (time) => el("time", { className: "duration", dateTime: time, title: clock(time, "medium") }, lasting(time));

/** Keeps every age on the page right, for as long as the page is in view. */
export function keepAges() {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const refresh = () => {
    clearTimeout(timer);
    if (document.hidden) return;
    for (const element of document.querySelectorAll(".age, .duration")) {
      say(element, (element.matches(".age") ? ago : lasting)(element.getAttribute("datetime") ?? ""));
    }
    timer = setTimeout(refresh, MINUTE / 2);
  };
  document.addEventListener("visibilitychange", refresh);
  refresh();
}
