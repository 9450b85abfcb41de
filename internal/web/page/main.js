// Wires the page together, and picks the view from the address's fragment.

import * as api from "./api.js";
import { part, say } from "./dom.js";
import { Feed } from "./feed.js";
import { HistoryView } from "./history.js";
import { InboxView } from "./inbox.js";
import { listenForKeys } from "./keys.js";
import { MachineFilter } from "./machines.js";
import { notify, offerNotifications } from "./notify.js";
import { isOpen } from "./question.js";
import { drawRail } from "./rail.js";
import { SignInView } from "./signin.js";
import { SingleView } from "./single.js";
import { steadily } from "./steady.js";
import { dropDrafts, load, save, watch } from "./storage.js";
import { takeTurns } from "./tabs.js";
import { keepAges } from "./time.js";
import { chooseLanguage, words } from "./words.js";

/** @import {News} from "./feed.js" */

const feed = new Feed(draw);
const machines = new MachineFilter(openView);
const scene = { feed, machines, redraw: () => draw({ changed: [], arrived: [] }) };

/** @type {import("./view.js").View | undefined} */
let view;
/** The fragment that the view was opened for. */
let shownFragment = "";

const fragment = () => new URLSearchParams(location.hash.slice(1));

/** Takes a token out of the address bar, and returns whether there was one. */
function takeToken() {
  const params = fragment();
  const token = params.get("token");
  if (token === null) return false;
  api.offerToken(token.trim());
  params.delete("token");
  history.replaceState(null, "", location.pathname + location.search + (params.size > 0 ? `#${params}` : ""));
  return true;
}

function openView() {
  const id = fragment().get("q")?.trim().toLowerCase();
  const name = feed.status === "signed-out" ? "sign-in" : id ? "question" : fragment().has("history") ? "history" : "inbox";
  view?.close();
  if (name === "sign-in") view = new SignInView(scene);
  else if (id) view = new SingleView(scene, id);
  else view = name === "history" ? new HistoryView(scene) : new InboxView(scene);
  shownFragment = location.hash;
  document.body.dataset.view = name;
  for (const tab of ["inbox", "history"]) part(`${tab}-tab`, HTMLElement).ariaCurrent = tab === name ? "page" : null;
  scene.redraw();
}

function navigate() {
  if (takeToken()) feed.start();
  if (location.hash === shownFragment) return;
  scrollTo(0, 0);
  openView();
}

/** @param {News} news */
function draw(news) {
  if ((feed.status === "signed-out") !== view instanceof SignInView) return openView();
  const open = [...feed.questions.values()].filter(isOpen);
  machines.notice(news.connected ? feed.questions.values() : news.changed);
  steadily(() => view?.draw(news));
  drawRail(open.filter((q) => machines.admits(q)));
  drawStatus(open.length);
  notify(news);
}

/** @param {number} open */
function drawStatus(open) {
  const lost = feed.status === "lost";
  const counted = open > 0 && feed.status !== "resting";
  document.title = `${counted ? `(${open}) ` : ""}${lost ? `${words.offline} · ` : ""}Beckon`;
  document.body.dataset.status = feed.status;
  say(part("connection", HTMLElement), lost ? words.lost : "");
  const count = part("count", HTMLElement);
  count.hidden = !counted;
  say(count, open > 999 ? "999+" : String(open));
  const away = part("away", HTMLButtonElement);
  away.ariaChecked = String(feed.away);
  away.disabled = feed.status !== "live";
}

/**
 * Binds a menu to the saved setting of the same name.
 * @param {string} name
 * @param {() => void} apply
 */
function bindSetting(name, apply) {
  const select = part(name, HTMLSelectElement);
  select.value = load(name);
  select.onchange = () => {
    save(name, select.value);
    apply();
  };
  apply();
}

takeToken();
bindSetting("theme", () => (document.documentElement.dataset.theme = load("theme")));
bindSetting("language", () => {
  chooseLanguage();
  machines.draw();
  openView();
});
// The switch moves when the daemon says so, in every tab alike.
part("away", HTMLButtonElement).onclick = () => api.setAway(!feed.away).catch(() => say(part("connection", HTMLElement), words.unreachable));
part("sign-out", HTMLButtonElement).onclick = () => {
  part("settings", HTMLElement).hidePopover();
  save("token", "");
  dropDrafts(() => true);
  feed.start();
};
watch("token", () => feed.status === "resting" || feed.start());
addEventListener("hashchange", navigate);
listenForKeys(() => {
  location.hash = "history";
  navigate();
});
offerNotifications();
keepAges();
takeTurns(feed);
