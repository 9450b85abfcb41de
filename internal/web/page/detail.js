// Draws a command, a diff or a plan. Lines are tinted, but every character
// stays, nothing is clipped, and nothing scrolls out of sight within it.

import { el, plain } from "./dom.js";

/** Past this, an element for each line would make the page slow. */
const MAX_TINTED_LINES = 4000;

/** @param {import("./question.js").Question} q */
export function drawDetail({ kind, detail = "" }) {
  const text = plain(detail);
  const shape = kind === "plan" ? "plan" : /^(@@|\+\+\+ |diff --git )/m.test(text) ? "diff" : "command";
  const block = el("pre", { className: `detail ${shape}`, translate: false });
  const lines = text.split(/(?<=\n)/, MAX_TINTED_LINES + 1);
  if (shape === "command" || lines.length > MAX_TINTED_LINES) block.append(el("span", "", text));
  else block.append(...(shape === "diff" ? diffLines(lines) : planLines(lines)));
  return block;
}

/** @param {string[]} lines */
function diffLines(lines) {
  /** @param {number} i */
  const namesFiles = (i) => lines[i]?.startsWith("--- ") && lines[i + 1]?.startsWith("+++ ");
  return lines.map((line, i) => {
    if (namesFiles(i) || namesFiles(i - 1) || line.startsWith("diff --git ")) return el("span", "file", line);
    return el("span", { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "", line);
  });
}

/** @param {string[]} lines */
function planLines(lines) {
  let fenced = false;
  return lines.map((line) => {
    const fence = /^\s*```/.test(line);
    if (fence) fenced = !fenced;
    if (fence || fenced) return el("span", "code", line);
    if (line === "\n") return el("span", "gap", line);
    const role = /^#{1,6} /.test(line) ? "title" : /^\s*([-*+]|\d+[.)]) /.test(line) ? "item" : "";
    return el("span", role, line);
  });
}
