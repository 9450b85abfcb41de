// Beckon's mod for Claude Code. It offers each stopped turn to Beckon, and submits the reply as the
// person's own prompt. `beckon setup claude` writes this file, and `--remove` takes it out.

const COMMAND = ["beckon", "hook", "claude"];

// A queued prompt, or the notice of a background task, starts the next turn within this time.
const SETTLE_MS = 250;
// A turn whose offer has failed is offered again, ever more slowly, since Beckon may have been deleted.
const RETRY_MS = 500;

/**
 * The part of Claude Code's interface that the mod uses.
 * @typedef {object} Host
 * @property {{sleep(ms: number): Promise<void>}} clock
 * @property {{turns(): Promise<number>}} session
 * @property {{submit(prompt: {text: string, asUser: true}): Promise<{text?: string, drop?: string}>}} prompt
 * @property {{spawn(request: {argv: string[], input: string}): Child, run(argv: string[], options: {stdin: string}): Promise<unknown>}} process
 */

/** @typedef {AsyncGenerator<{stream: string, text: string}, unknown>} Child */
/** @typedef {Record<string, unknown>} Stop The payload of a Stop or a StopFailure. */
/** @typedef {{key: string, stop: Stop, child?: Child, wake?: (value?: unknown) => void}} Offer */
/** @typedef {(event: any) => any} Next */

let attended = false;
/** @type {{status: string, waitingFor?: string}} */
let state = { status: "idle" };
let entering = 0; // prompts that are on their way to a turn
let interrupted = false; // Claude Code then takes no prompt of a mod's until the person has sent one
let offers = 0;
let failures = 0; // of this turn's offers
/** @type {Stop} What every payload of this conversation holds. */
let conversation = {};
/** @type {Stop | undefined} How the last turn ended. There is none if the person ended it. */
let stop;
/** @type {string | undefined} The id of the last turn, once it is complete. */
let completed;
/** @type {number | undefined} How many turns the conversation had then. Only a fall in this shows a /rewind. */
let turns;
/** @type {Offer | undefined} */
let open;

/**
 * Offers a stopped turn once Claude Code rests, and until the conversation goes on. It stays busy while a background subagent runs.
 * @param {Host} $
 */
function update($) {
  const last = open;
  if (!stop || !completed) {
    open = undefined;
    last?.child?.return(undefined).catch(() => {});
  } else if (!open && entering === 0 && (state.status === "idle" || state.waitingFor === "dialog open")) {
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
  /** @type {{submitted?: string, refused?: string, failed?: boolean}} */
  const outcome = await awaitReply($, offer).then(
    (text) => (text ? submit($, offer, text) : {}),
    () => ({ failed: open === offer }),
  );
  await $.process.run(COMMAND, { stdin: message(offer, { step: "OfferEnded", ...outcome }) }).catch(() => {});
  if (!outcome.failed && !outcome.refused) return;
  await $.clock.sleep(RETRY_MS * 2 ** Math.min(failures++, 10));
  if (open === offer) open = undefined;
  update($);
}

/**
 * Gives the reply, or none if Beckon has closed the turn without one. It throws if the hook has said neither.
 * @param {Host} $
 * @param {Offer} offer
 * @returns {Promise<string | undefined>}
 */
async function awaitReply($, offer) {
  offer.child = $.process.spawn({ argv: COMMAND, input: message(offer, { step: "OfferTurn", interrupted }) });
  let output = "";
  for await (const { stream, text } of offer.child) {
    if (stream === "stdout") output += text;
  }
  return JSON.parse(output).text;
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
    // A prompt that waits its turn could follow /resume into another conversation, or the person's own prompt.
    if (state.status === "idle" && entering === 0) {
      const entered = await $.prompt.submit({ text, asUser: true }).catch((error) => ({ text: undefined, drop: String(error) }));
      return entered.text ? { submitted: entered.text } : { refused: entered.drop || "it gave no reason" };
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

/**
 * @param {Host} $
 * @param {{turnId: string, reason: string, answer: string, isAborted: boolean}} turn
 */
function complete($, { turnId, reason, answer, isAborted }) {
  interrupted ||= isAborted;
  // Another hook can overrule a Stop, so only one with the turn's last words is its end. A StopFailure may be yet to come.
  const cutShort = reason !== "error" && (!stop || (!answer && stop.last_assistant_message));
  if (isAborted || (cutShort && state.status !== "busy")) return; // by Escape, or by a No at a dialog
  if (cutShort) {
    const error = reason === "refusal" ? "The model refused to go on." : "The turn stopped before Claude had finished. One of your hooks may have halted it.";
    stop = { ...conversation, hook_event_name: "StopFailure", error };
  }
  completed = turnId;
  update($);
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
    if (["composer", "bridge"].includes(event.origin?.kind)) interrupted = false;
    update($);
    try {
      return await next(event);
    } finally {
      entering--;
      update($);
    }
  });
  on("turn.start", ($, event, next) => {
    if (!event.agentId) [stop, completed, turns, failures] = [undefined, undefined, undefined, 0];
    update($);
    return next(event);
  });
  on("turn.complete", ($, event, next) => {
    if (attended && !event.agentId) complete($, event);
    return next(event);
  });
  on("classic.UserPromptSubmit", ($, event, next) => {
    if (!event.agent_id) conversation = { session_id: event.session_id, transcript_path: event.transcript_path, cwd: event.cwd };
    return next(event);
  });
  on("classic.Stop", ($, event, next) => stopped($, event, next));
  on("classic.StopFailure", ($, event, next) => stopped($, event, next));
}
