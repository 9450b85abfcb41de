// Web Push: this browser's subscription, and the list of all that the daemon has.

import * as api from "./api.js";
import { el, fill, part, say } from "./dom.js";
import { load, save } from "./storage.js";
import { clock } from "./time.js";
import { language, words } from "./words.js";

/** The saved name of the id under which the daemon lists this browser. */
const OWN_ID = "push";

const supported = () => "serviceWorker" in navigator && "PushManager" in globalThis;

/** The content policy lets a script be loaded only by an address that this has made. @type {{createScriptURL: (url: string) => string} | undefined} */
const policy = Reflect.get(globalThis, "trustedTypes")?.createPolicy("worker", { createScriptURL: () => "worker.js" });

async function registration() {
  const found = supported() ? await navigator.serviceWorker.getRegistration() : undefined;
  return found?.scope === new URL(".", location.href).href ? found : undefined;
}

export function offerPush() {
  const toggle = part("push", HTMLButtonElement);
  toggle.onclick = async () => {
    if (toggle.ariaBusy) return;
    toggle.ariaBusy = "true";
    await attempt(load(OWN_ID) ? endPush : subscribe);
    toggle.ariaBusy = null;
  };
  part("settings", HTMLElement).addEventListener("toggle", (event) => {
    if (event.newState === "open" && api.hasToken()) void attempt(async () => {});
  });
  toggle.ariaChecked = String(load(OWN_ID) !== "");
  if (supported()) navigator.serviceWorker.onmessage = ({ data }) => (location.hash = data.fragment);
}

/**
 * Makes a change, and then shows how things stand.
 * @param {() => Promise<void>} change
 */
async function attempt(change) {
  let problem = "";
  try {
    await change();
    await checkPush();
  } catch (error) {
    problem = error instanceof api.Refusal || error instanceof Unavailable ? error.message : words.unreachable;
  }
  part("push", HTMLButtonElement).ariaChecked = String(load(OWN_ID) !== "");
  say(part("push-problem", HTMLElement), problem);
}

/** Says why this browser cannot get pushes. */
class Unavailable extends Error {}

async function subscribe() {
  if (!supported()) throw new Unavailable(words.pushUnsupported);
  // Safari asks for the permission only while the tap is fresh, so this comes first.
  if ((await Notification.requestPermission()) !== "granted") throw new Unavailable(words.notificationsBlocked);
  const applicationServerKey = await api.pushKey();
  let subscription;
  try {
    await navigator.serviceWorker.register(policy?.createScriptURL("") ?? "worker.js");
    const { pushManager } = await navigator.serviceWorker.ready;
    await (await pushManager.getSubscription())?.unsubscribe(); // it may be tied to an earlier key
    subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  } catch (error) {
    throw new Unavailable(words.pushFailed(error instanceof Error ? error.message : ""));
  }
  save(OWN_ID, (await api.addDevice({ ...subscription.toJSON(), name: deviceName(), language })).id);
}

/** Ends this browser's subscription at both ends. Either is enough: the push service tells the daemon of its end. */
export async function endPush() {
  const id = load(OWN_ID);
  save(OWN_ID, "");
  await Promise.allSettled([id && api.removeDevice(id), unsubscribe()]);
}

async function unsubscribe() {
  const found = await registration();
  for (const notification of (await found?.getNotifications()) ?? []) notification.close();
  await (await found?.pushManager.getSubscription())?.unsubscribe();
  await found?.unregister();
}

/** Lists the devices, and lets go of a subscription that the daemon or the browser has ended. */
async function checkPush() {
  let devices = await api.devices();
  const id = load(OWN_ID);
  if (id && !(devices.some((device) => device.id === id) && (await (await registration())?.pushManager.getSubscription()))) {
    await endPush();
    devices = devices.filter((device) => device.id !== id);
  }
  fill(part("devices", HTMLElement), ...devices.map(row));
}

/** @param {api.Device} device */
function row({ id, name, service, since, problem }) {
  const own = id === load(OWN_ID);
  const remove = () => attempt(own ? endPush : () => api.removeDevice(id));
  return el("li", "",
    el("p", "", name || service, own && ` · ${words.thisDevice}`),
    el("button", { className: "quiet", onclick: remove, ariaLabel: `${words.remove}: ${name}` }, words.remove),
    el("p", problem ? "problem" : "hint", problem || words.since(clock(since, "short"))));
}

/**
 * Takes down the pushes about questions that no longer wait. A push cannot do that itself: each must show something.
 * @param {(id: string) => boolean} waits
 */
export async function closeStalePushes(waits) {
  if (!load(OWN_ID)) return;
  for (const notification of (await (await registration())?.getNotifications()) ?? []) {
    if (!notification.data || waits(notification.data)) continue;
    // A push can come before the page has heard of its question, so the daemon has the last word.
    const stale = await api.get(notification.data).then((q) => q?.state !== "open", () => false);
    if (stale) notification.close();
  }
}

/** Returns a name by which a person can pick this browser out of a list. */
function deviceName() {
  /** @param {string[]} names */
  const first = (...names) => names.find((name) => navigator.userAgent.includes(name));
  return [first("Firefox", "Edg", "Chrome", "Safari")?.replace("Edg", "Edge"), first("iPhone", "iPad", "Android", "Mac", "Windows", "Linux")].filter(Boolean).join(", ");
}
