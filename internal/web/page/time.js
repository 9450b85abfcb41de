// Times, in the reader's language and zone.

import { el, say } from "./dom.js";
import { language, words } from "./words.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** @param {string} time */
function ago(time) {
  const passed = Date.now() - Date.parse(time);
  if (passed < MINUTE) return words.justNow;
  /** @type {[Intl.RelativeTimeFormatUnit, number]} */
  const [unit, length] = passed < HOUR ? ["minute", MINUTE] : passed < 2 * DAY ? ["hour", HOUR] : ["day", DAY];
  return new Intl.RelativeTimeFormat(language, { style: "narrow" }).format(-Math.floor(passed / length), unit);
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

/** Keeps every age on the page right, for as long as the page is in view. */
export function keepAges() {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const refresh = () => {
    clearTimeout(timer);
    if (document.hidden) return;
    for (const element of document.querySelectorAll(".age")) say(element, ago(element.getAttribute("datetime") ?? ""));
    timer = setTimeout(refresh, MINUTE / 2);
  };
  document.addEventListener("visibilitychange", refresh);
  refresh();
}
