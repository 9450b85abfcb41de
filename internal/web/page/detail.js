// Draws a command, a diff or a plan.

import { exact, exactDiff, isDiff, namesFiles, plain } from "./plain.js";
import { drawProse } from "./prose.js";
import { drawSource } from "./source.js";

/** @param {import("./question.js").Question} q */
export function drawDetail(q) {
  const { kind, detail = "" } = q;
  if (kind === "plan") return drawProse(detail);
  if (isDiff(q)) return drawSource(exactDiff(detail), "diff", diffTint);
  return kind === "question" ? drawSource(plain(detail), "source") : drawSource(exact(detail), "command");
}

/**
 * @param {string[]} lines
 * @param {number} i
 */
function diffTint(lines, i) {
  const line = lines[i] ?? "";
  if (namesFiles(lines, i) || namesFiles(lines, i - 1) || line.startsWith("diff --git ")) return "file";
  return { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "";
}
