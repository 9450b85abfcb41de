// Spells out the characters that would reorder a line or hide in it. These are
// the rules of Go's package plain, and its table of cases tests both.

/** @import {Question} from "./question.js" */

// The joiners and the variation selectors are part of emoji and of several scripts.
const HIDDEN = /(?![\n\t]|\u200c|\u200d|\p{Variation_Selector})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/**
 * Returns prose with its line breaks and tabs, and with other control and invisible characters spelled out.
 * @param {string} text
 */
export function plain(text) {
  return text.replaceAll("\r\n", "\n").replace(HIDDEN, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x80 ? ["\\x", 2] : code <= 0xffff ? ["\\u", 4] : ["\\U", 8];
    return prefix + code.toString(16).padStart(width, "0");
  });
}

/**
 * Is plain on one line, with each run of white space as one space.
 * @param {string} text
 */
export const plainLine = (text) => plain(text).replace(/\s+/g, " ").trim();

/**
 * Returns a command, a path or a rule with everything spelled out that an eye
 * cannot tell from nothing, from a plain space or from a plain line end.
 * @param {string} text
 */
export function exact(text) {
  const [, first = "", middle = "", last = ""] = /^([ \n]?)(.*?)(\n?)$/s.exec(text) ?? [];
  return (first && spelling(first)) + middle.split("\n").map((line) => spellLine(line, false)).join("\n") + (last && spelling(last));
}

/** @param {string} text */
export const exactLine = (text) => exact(text).replaceAll("\n", spelling("\n"));

/**
 * Is exact for a unified diff. It leaves the tabs within a line and the blank lines of context, and marks a CRLF with ␍.
 * @param {string} text
 */
export function exactDiff(text) {
  return text.split("\n").map((line, i, lines) => {
    // After a backslash, a carriage return changes what the next line means.
    const crlf = i < lines.length - 1 && line.endsWith("\r") && !line.endsWith("\\\r");
    const content = crlf ? line.slice(0, -1) : line;
    return (content === " " ? content : spellLine(content, true)) + (crlf ? "␍" : "");
  }).join("\n");
}

const DIFF_LINE = /^(?:$|[ +\-\\]|@@|# |===|Index: |diff --git |index |new file mode |deleted file mode )/;

/**
 * Whether a question is an approval whose detail is a unified diff and nothing else.
 * @param {Pick<Question, "kind" | "header" | "detail">} q
 */
export function isDiff({ kind, header = "", detail = "" }) {
  if (kind !== "approval" || /bash|shell|command/i.test(header.split(" · ")[0] ?? "")) return false;
  const lines = detail.split("\n");
  return lines.every((line) => DIFF_LINE.test(line)) && lines.some((_, i) => namesFiles(lines, i));
}

/**
 * Whether a line of a diff and the next one name its two files.
 * @param {string[]} lines
 * @param {number} i
 */
export const namesFiles = (lines, i) => Boolean(lines[i]?.startsWith("--- ") && lines[i + 1]?.startsWith("+++ "));

/** @type {Record<string, string>} */
const NAMES = { "\t": "TAB", "\n": "LF", "\r": "CR", " ": "SP" };

/** @param {string} character */
const spelling = (character) => `⟨${NAMES[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`}⟩`;

/**
 * @param {string} line
 * @param {boolean} keepTabs
 */
function spellLine(line, keepTabs) {
  let end = line.length;
  while (line[end - 1] === " " || line[end - 1] === "\t") end--;
  const trailing = line.slice(end).replace(/./g, spelling);
  // What follows a printable ASCII character does not depend on it, so only the other runs need a look.
  return line.slice(0, end).replace(keepTabs ? /[^ -~\t]+/g : /[^ -~]+/g, spellRun) + trailing;
}

/** @param {string} run */
function spellRun(run) {
  let shown = "";
  /** The last character, if it was shown as itself. */
  let previous = "";
  for (const character of run) {
    previous = isVisible(character, previous) ? character : "";
    shown += previous || spelling(character);
  }
  return shown;
}

// The marks that begin a spelling, so that no text can imitate one, and what is drawn as a blank.
const NEVER_SHOWN = /[⟨␍\u2800\u303f\ufffc\u{13441}\u{13442}\u{1d159}\p{Default_Ignorable_Code_Point}]|\u2d7f|\u{16fe4}/u;
// Marks, and the vowels and finals of a Korean syllable, take no room of their own.
const ATTACHED = /[\p{M}\u1160-\u11ff\ud7b0-\ud7fb]/u;

/**
 * Whether an eye can tell that a character is there, after the one before.
 * @param {string} character
 * @param {string} previous
 */
function isVisible(character, previous) {
  if (NEVER_SHOWN.test(character)) return false;
  if (!ATTACHED.test(character)) return /[\p{L}\p{N}\p{P}\p{S}]/u.test(character);
  return /[\p{L}\p{M}]/u.test(previous) && character !== previous && !/\p{Script=Inherited}/u.test(character);
}
