// Draws text as it is, in a fixed width. Lines may be tinted, but every character
// stays, nothing is clipped, and nothing scrolls out of sight within it.

import { el } from "./dom.js";

/** A long text is laid out this many lines at a time, as they come into view. */
const BATCH = 400;
/** Past this, an element for each line would make the page slow. */
const MAX_TINTED_LINES = 40_000;

/**
 * @param {string} text With its hidden characters already spelled out.
 * @param {string} shape
 * @param {(lines: string[], i: number) => string} [tint] Returns the class of a line.
 */
export function drawSource(text, shape, tint) {
  const block = el("pre", { className: `detail ${shape}`, translate: false });
  const lines = text.split(/(?<=\n)/);
  for (let start = 0; start < lines.length; start += BATCH) {
    const some = lines.slice(start, start + BATCH);
    const batch = el("span", start > 0 ? "batch later" : "batch");
    batch.style.setProperty("--lines", String(some.length));
    if (tint && lines.length <= MAX_TINTED_LINES) batch.append(...some.map((line, i) => span(`line ${tint(lines, start + i)}`, line)));
    else batch.append(span("lines", some.join("")));
    block.append(batch);
  }
  return block;
}

/**
 * @param {string} className
 * @param {string} textContent
 */
const span = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
