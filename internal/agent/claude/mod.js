// Beckon's mod for Claude Code. It offers each stopped turn to Beckon, and submits the reply as the
// person's own prompt. `beckon setup claude` writes this file, and `--remove` takes it out.

const COMMAND = ["beckon", "hook", "claude"];

// A queued prompt, or the notice of a background task, starts the next turn within this time.
const SETTLE_MS = 250;

/**
 * The part of Claude Code's interface that the mod uses.
 * @typedef {object} Host
 * @property {{sleep(ms: number): Promise<void>}} clock
 * @property {{turns(): Promise<number>}} session
 * @property {{submit(prompt: {text: string, asUser: true}): Promise<{text?: string, drop?: string}>}} prompt
 * @property {{spawn(request: {argv: string[], input: string}): Child, run(argv: string[], options: {stdin: string}): Promise<unknown>}} process
 */

/** @typedef {AsyncGenerator<{stream: string, text: string}, unknown>} Child */
/** @typedef {{agent_id?: string, last_assistant_message?: string}} Stop The payload of a Stop or a StopFailure. */
/** @typedef {{key: string, stop: Stop, child?: Child, wake?: (value?: unknown) => void}} Offer */
/** @typedef {(event: any) => any} Next */

let attended = false;
/** @type {{status: string, waitingFor?: string}} */
let state = { status: "idle" };
let entering = 0; // prompts that are on their way to a turn
let offers = 0;
/** @type {Stop | undefined} How the last turn ended. There is none if the person ended it. */
let stop;
/** @type {string | undefined} The id of the last turn, once it is complete. */
let completed;
/** @type {number | undefined} How many turns the conversation had then. Only a fall in this shows a /rewind. */
let turns;
/** @type {Offer | undefined} */
let open;

/**
 * Keeps an offer open for as long as Claude Code rests after a turn. It stays busy while a background subagent runs.
 * @param {Host} $
 */
function update($) {
  const last = open;
  const rests = entering === 0 && (state.status === "idle" || state.waitingFor === "dialog open");
  if (!stop || !completed || !rests) {
    open = undefined;
    last?.child?.return(undefined).catch(() => {});
  } else if (!open) {
    open = { key: `${completed}/${++offers}`, stop };
    relay($, open).catch(() => {});
  }
  last?.wake?.();
}

/** @param {Host} $ */
async function noticeRewind($) {
  const last = completed;
  const now = await $.session.turns();
  if (!last || last !== completed) return;
  turns ??= now;
  if (now < turns) stop = undefined;
  update($);
}

/**
 * @param {Host} $
 * @param {Offer} offer
 */
async function relay($, offer) {
  await $.clock.sleep(SETTLE_MS);
  await noticeRewind($);
  if (open !== offer) return;
  offer.child = $.process.spawn({ argv: COMMAND, input: message(offer, { step: "OfferTurn" }) });
  let outcome = {};
  try {
    let reply = "";
    for await (const { stream, text } of offer.child) {
      if (stream === "stdout") reply += text;
    }
    outcome = await submit($, offer, JSON.parse(reply).text);
  } finally {
    await $.process.run(COMMAND, { stdin: message(offer, { step: "OfferEnded", ...outcome }) });
  }
}

/**
 * @param {Offer} offer
 * @param {object} news
 */
function message(offer, news) {
  return JSON.stringify({ ...offer.stop, beckon: { key: offer.key, ...news } });
}

/**
 * Submits a reply if the conversation is still where its card left it.
 * @param {Host} $
 * @param {Offer} offer
 * @param {string} text
 */
async function submit($, offer, text) {
  for (await noticeRewind($); open === offer; await noticeRewind($)) {
    // A prompt that waits under a dialog would follow /resume into another conversation.
    if (state.status !== "waiting") {
      const entered = await $.prompt.submit({ text, asUser: true }).catch(() => undefined);
      return entered?.text ? { submitted: entered.text } : { refused: true };
    }
    await new Promise((wake) => (offer.wake = wake));
  }
  return {};
}

/**
 * Notes how a turn ended, and tells Beckon's hook in the settings to leave it to the mod.
 * @param {Host} $
 * @param {Stop} event
 * @param {Next} next
 */
function stopped($, event, next) {
  if (!attended || event.agent_id) return next(event);
  stop = event;
  update($);
  return next({ ...event, beckon: {} });
}

/** @param {(name: string, hook: ($: Host, event: any, next: Next) => unknown) => void} on */
export function register(on) {
  on("session.start", ($, event, next) => {
    attended = event.isInteractive;
    return next(event);
  });
  on("session.end", ($, event, next) => {
    stop = undefined;
    update($);
    return next(event);
  });
  on("session.state", ($, event, next) => {
    if (state.status === "waiting") noticeRewind($).catch(() => {});
    state = event;
    update($);
    return next(event);
  });
  on("prompt.submit", async ($, event, next) => {
    entering++;
    update($);
    try {
      return await next(event);
    } finally {
      entering--;
      update($);
    }
  });
  on("turn.start", ($, event, next) => {
    if (!event.agentId) stop = completed = turns = undefined;
    update($);
    return next(event);
  });
  on("turn.complete", ($, event, next) => {
    // A Stop that another hook overruled is not the end of a turn that the person then broke off.
    const brokenOff = event.isAborted || (event.reason === "answer" && !event.answer && stop?.last_assistant_message);
    if (!event.agentId && !brokenOff) completed = event.turnId;
    update($);
    return next(event);
  });
  on("classic.Stop", ($, event, next) => stopped($, event, next));
  on("classic.StopFailure", ($, event, next) => stopped($, event, next));
}
