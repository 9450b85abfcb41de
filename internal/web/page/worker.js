// The service worker shows pushes, and opens the question that one is about.
// It handles no fetch and keeps no cache, so the page always comes from the daemon.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => void worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{title: string, body?: string, question?: string}} */
  const { title, body, question = "" } = event.data?.json() ?? { title: "Beckon" };
  // A reminder takes the place of the push before it, and must be heard all the same.
  const options = { body, tag: question || "list", renotify: true, icon: "icon-192.png", data: question };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data ? `#q=${encodeURIComponent(event.notification.data)}` : "#"));
});

/** @param {string} fragment */
async function show(fragment) {
  const { scope } = worker.registration;
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  // Another daemon's page may be under a longer path on the same origin.
  const page = windows.find(({ url }) => new URL(".", url).href === scope);
  if (!page) return worker.clients.openWindow(scope + fragment);
  page.postMessage({ fragment });
  return page.focus();
}
