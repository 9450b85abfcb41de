// What the browser keeps: the token, the settings and half-written answers.

// Two daemons may share an origin, behind a proxy's path prefixes.
const PREFIX = `beckon:${new URL(".", location.href).pathname}:`;
const DRAFT = "draft:";

/** What a browser that blocks storage, or has none left, keeps until the tab closes. @type {Map<string, string>} */
const unsaved = new Map();

/** @param {string} name */
export function load(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(PREFIX + name) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {string} name
 * @param {string} value Empty to forget it.
 */
export function save(name, value) {
  try {
    if (value) localStorage.setItem(PREFIX + name, value);
    else localStorage.removeItem(PREFIX + name);
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value);
  }
}

/**
 * Calls back when another tab saves a value.
 * @param {string} name
 * @param {() => void} changed
 */
export function watch(name, changed) {
  addEventListener("storage", (event) => event.key === PREFIX + name && changed());
}

/** @typedef {{text: string, ticks: number[], queue: boolean}} Draft */

/**
 * @param {string} id
 * @returns {Draft}
 */
export const loadDraft = (id) => ({ text: "", ticks: [], queue: false, ...JSON.parse(load(DRAFT + id) || "{}") });

/**
 * @param {string} id
 * @param {Draft} draft
 */
export const saveDraft = (id, draft) => save(DRAFT + id, JSON.stringify(draft));

/** @param {(id: string) => boolean} isStale */
export function dropDrafts(isStale) {
  try {
    const start = PREFIX + DRAFT;
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(start) && isStale(key.slice(start.length))) localStorage.removeItem(key);
    }
  } catch {
    // Storage is blocked, so it holds none.
  }
}
