// Wires the page together, and picks the view from the address's fragment.

import { AgentsView } from "./agents.js";
import * as api from "./api.js";
import { part, say } from "./dom.js";
import { draftIds, dropDraft, watchDrafts } from "./drafts.js";
import { Feed } from "./feed.js";
import { Filter } from "./filter.js";
import { HistoryView } from "./history.js";
import { InboxView } from "./inbox.js";
import { listenForKeys } from "./keys.js";
import { notify, offerNotifications } from "./notify.js";
import { drawPresence, reportInput } from "./presence.js";
import { closeStalePushes, endPush, offerPush } from "./push.js";
import { isOpen, isTurn } from "./question.js";
import { drawRail } from "./rail.js";
import { SignInView } from "./signin.js";
import { SingleView } from "./single.js";
import { steadily } from "./steady.js";
import { load, save, watch } from "./storage.js";
import { shareStream } from "./tabs.js";
import { keepAges } from "./time.js";
import { chooseLanguage, words } from "./words.js";

/** @import {News} from "./feed.js" */

const TABS = { inbox: InboxView, agents: AgentsView, history: HistoryView };

const feed = new Feed(draw);
const filter = new Filter(openView);
const scene = { feed, filter, redraw: () => draw({ changed: [], arrived: [] }) };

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
  const tab = fragment().has("history") ? "history" : fragment().has("agents") ? "agents" : "inbox";
  const name = feed.status === "signed-out" ? "sign-in" : id ? "question" : tab;
  view?.close();
  if (name === "sign-in") filter.reset();
  view = name === "sign-in" ? new SignInView(scene) : id ? new SingleView(scene, id) : new TABS[tab](scene);
  shownFragment = location.hash;
  document.body.dataset.view = name;
  for (const other of Object.keys(TABS)) part(`${other}-tab`, HTMLElement).ariaCurrent = other === name ? "page" : null;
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
  steadily(() => {
    filter.notice((news.connected ? [...feed.questions.values()] : news.changed).map((q) => q.agent));
    drawPresence(feed);
    view?.draw(news);
  });
  drawRail(open.filter((q) => filter.admits(q.agent)));
  drawStatus(open.filter((q) => !isTurn(q)).length);
  notify(news);
  if (news.connected || news.forgotten || news.changed.some((q) => !isOpen(q))) void closeStalePushes((id) => feed.questions.get(id)?.state === "open");
  if (news.forgotten || feed.status === "signed-out") part("announcer", HTMLElement).replaceChildren();
}

/** @param {number} open */
function drawStatus(open) {
  const lost = feed.status === "lost";
  const counted = open > 0 && feed.status !== "resting";
  document.title = `${counted ? `(${open}) ` : ""}${lost ? `${words.offline} · ` : ""}Beckon`;
  document.body.dataset.status = feed.status;
  say(part("connection", HTMLElement), api.isSlow() ? words.slow : lost ? words.lost : "");
  const count = part("count", HTMLElement);
  count.hidden = !counted;
  say(count, open > 999 ? "999+" : String(open));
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
  filter.draw();
  openView();
});
// The switch moves when the daemon says so, in every tab alike.
part("away", HTMLButtonElement).onclick = () => api.setAway(!feed.presence.away).catch(() => say(part("connection", HTMLElement), words.unreachable));
part("sign-out", HTMLButtonElement).onclick = () => {
  part("settings", HTMLElement).hidePopover();
  void endPush(); // its call takes the token along
  api.forgetToken();
  draftIds().forEach(dropDraft);
  feed.start();
};
watch("token", () => {
  if (!load("token")) api.forgetToken();
  if (feed.status !== "resting" || !api.hasToken()) feed.start();
});
watchDrafts(scene.redraw);
api.pace.addEventListener("change", scene.redraw);
addEventListener("hashchange", navigate);
listenForKeys(() => {
  location.hash = "history";
  navigate();
});
offerNotifications();
offerPush();
keepAges();
reportInput(feed);
shareStream(feed);
