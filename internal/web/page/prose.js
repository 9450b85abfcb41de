// Draws the headings, lists and fences of a plan or a message, a line at a time.
// Every character stays in view, the marks too: they only change how their line looks.

import { el, fill } from "./dom.js";
import { exact, plain } from "./plain.js";
import { drawSource } from "./source.js";
import { steadily } from "./steady.js";
import { words } from "./words.js";

/** A longer text would make too many elements, and is shown as its source. */
const MAX_LENGTH = 100_000;
const MAX_INDENT = 12;

const FENCE = /^\s*(`{3,}|~{3,})(.*)/;
const HEADING = /^(#{1,6}) /;
const ITEM = /^[ \t]*(?:[-*+]|\d{1,9}[.)]) /;
const SPAN = /(`[^`\n]+`|\*\*[^*\n]+\*\*)/;

/** @param {string} text */
export function drawProse(text) {
  if (text.length > MAX_LENGTH) return drawSource(plain(text), "source");
  const drawn = el("div", "detail prose", ...lines(plain(text)));
  if (!drawn.querySelector(".mark")) return drawn; // its source would read the same
  const holder = el("div", "switchable");
  const toggle = el("button", { className: "quiet source-toggle", ariaPressed: "false" }, words.source);
  toggle.onclick = () => steadily(() => {
    const pressed = toggle.ariaPressed !== "true";
    toggle.ariaPressed = String(pressed);
    holder.lastElementChild?.replaceWith(pressed ? drawSource(exact(text), "source") : drawn);
  }, holder);
  fill(holder, toggle, drawn);
  return holder;
}

/** @param {string} text */
function lines(text) {
  /** The run of marks that opened the present block of code. */
  let opening = "";
  return text.split(/(?<=\n)/).map((line) => {
    const [, fence = "", after = ""] = FENCE.exec(line) ?? [];
    const opens = !opening && fence && !after.includes("`");
    const closes = opening && fence.startsWith(opening) && !after.trim();
    if (opens || closes) {
      opening = opens ? fence : "";
      return el("span", `line code ${opens ? "opens" : "closes"}`, mark(line));
    }
    return opening ? el("span", { className: "line code", translate: false }, line) : proseLine(line);
  });
}

/** @param {string} line */
function proseLine(line) {
  if (line === "\n") return el("span", "line gap", line);
  const [hashes, level] = HEADING.exec(line) ?? [];
  if (hashes && level) {
    // The card's own title is of the second level.
    const properties = { className: `line title level-${level.length}`, role: "heading", ariaLevel: String(Math.min(level.length + 2, 6)) };
    return el("span", properties, mark(hashes), ...spans(line.slice(hashes.length)));
  }
  const [bullet] = ITEM.exec(line) ?? [];
  if (!bullet) return el("span", "line", ...spans(line));
  const item = el("span", "line item", mark(bullet), ...spans(line.slice(bullet.length)));
  item.style.setProperty("--indent", String(Math.min(bullet.length, MAX_INDENT)));
  return item;
}

/** @param {string} text */
const mark = (text) => el("span", "mark", text);

/** @param {string} text */
function spans(text) {
  return text.split(SPAN).map((piece, i) => {
    if (i % 2 === 0) return piece;
    return piece.startsWith("`") ? el("code", { translate: false }, mark("`"), piece.slice(1, -1), mark("`")) : el("strong", "", mark("**"), piece.slice(2, -2), mark("**"));
  });
}
