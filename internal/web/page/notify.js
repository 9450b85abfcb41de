// Tells of new questions: a screen reader always, and the desktop on request.

import { nameOf } from "./agent.js";
import { announce, part, say } from "./dom.js";
import { headline } from "./headline.js";
import { isOpen, isTurn, linkTo } from "./question.js";
import { load, save } from "./storage.js";
import { words } from "./words.js";

/** The notifications on show, by question. @type {Map<string, Notification>} */
const shown = new Map();

const enabled = () => load("notify") !== "" && globalThis.Notification?.permission === "granted";

export function offerNotifications() {
  const toggle = part("notify", HTMLButtonElement);
  toggle.ariaChecked = String(enabled());
  toggle.onclick = async () => {
    const wanted = !enabled();
    const works = wanted && (await tryOne());
    save("notify", works ? "on" : "");
    toggle.ariaChecked = String(works);
    say(part("notify-problem", HTMLElement), wanted && !works ? words.notificationsBlocked : "");
  };
}

/** Some phone browsers grant the permission and then refuse to show one, so only trying tells. */
async function tryOne() {
  try {
    return (await Notification.requestPermission()) === "granted" && Boolean(new Notification("Beckon", { body: words.notificationsOn, tag: "beckon" }));
  } catch {
    return false;
  }
}

/** @param {import("./feed.js").News} news */
export function notify({ changed, arrived, forgotten = [] }) {
  for (const id of [...changed.filter((q) => !isOpen(q)).map((q) => q.id), ...forgotten]) {
    shown.get(id)?.close();
    shown.delete(id);
  }
  const [first] = arrived;
  if (!first) return;
  const title = arrived.length > 1 ? words.arrivedMany(arrived.length) : titleOf(first);
  const body = headline(first);
  announce(`${title}: ${body}`);
  if (!enabled() || document.hasFocus()) return;
  const notification = new Notification(title, { body, tag: first.id });
  notification.onclick = () => {
    focus();
    location.hash = arrived.length > 1 ? "" : linkTo(first.id);
    notification.close();
  };
  shown.set(first.id, notification);
}

/** @param {import("./question.js").Question} q */
function titleOf(q) {
  const tell = !isTurn(q) ? words.arrivedOne : q.failed ? words.hasFailed : words.hasFinished;
  return tell(nameOf(q.agent));
}
