// A browser opens six connections to one host, and each tab's stream takes one
// for good. So a hidden tab hangs up while a newer one follows the inbox.

/** @param {import("./feed.js").Feed} feed */
export function shareStream(feed) {
  const tabs = new BroadcastChannel(`beckon:${location.pathname}`);
  let claimed = 0;
  const claim = () => {
    claimed = Date.now() + Math.random(); // the fraction breaks ties
    tabs.postMessage(claimed);
    feed.start();
  };
  tabs.onmessage = ({ data }) => {
    if (data === "leaving") {
      if (feed.status === "resting") claim();
    } else if (data > claimed && document.hidden) {
      feed.rest();
    }
  };
  // A phone that wakes may hold a dead stream that still looks open.
  document.addEventListener("visibilitychange", () => document.hidden || claim());
  addEventListener("online", () => feed.status === "resting" || feed.start());
  addEventListener("pagehide", () => tabs.postMessage("leaving"));
  claim();
}
