// Where the person is: the page tells the daemon of their input, and shows what the daemon makes of it.

import * as api from "./api.js";
import { el, fill, part } from "./dom.js";
import { clock } from "./time.js";
import { named, words } from "./words.js";

/** @import {Feed} from "./feed.js" */

/** The least time between two reports. */
const REPORT_MS = 1000;

/**
 * Reports keys, taps and scrolling. A page that is merely open says nothing.
 * @param {Feed} feed
 */
export function reportInput(feed) {
  let pausing = false;
  /** @param {Event} event */
  const report = async (event) => {
    if (pausing || !event.isTrusted || feed.status !== "live") return;
    pausing = true;
    await api.reportInput().catch(() => {}); // the stream tells of a daemon that is down
    setTimeout(() => (pausing = false), REPORT_MS);
  };
  for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, report, { capture: true, passive: true });
}

/** @param {Feed} feed */
export function drawPresence({ presence, status }) {
  const { away, away_until, quiet_until, machines = [] } = presence;
  const toggle = part("away", HTMLButtonElement);
  toggle.ariaChecked = String(away);
  toggle.disabled = status !== "live";
  toggle.title = machines.length > 0 ? words.awayHelpOnHub : words.awayHelp;
  fill(part("presence", HTMLElement),
    away_until && el("li", "", words.awayUntil(clock(away_until, "short"))),
    quiet_until && el("li", "", words.quietUntil(clock(quiet_until, "short"))),
    ...machines.map(machineChip));
}

/** @param {api.Machine} machine */
function machineChip({ name, connected, presence }) {
  const state = connected ? presence || "unknown" : "offline";
  const chip = el("li", "machine", el("strong", "", name), " ", named(words.presences, state));
  chip.dataset.presence = state;
  return chip;
}
