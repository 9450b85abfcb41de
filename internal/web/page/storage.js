// What the browser keeps: the token, the settings and half-written answers.

// Two daemons may share an origin, behind a proxy's path prefixes.
const PREFIX = `beckon:${new URL(".", location.href).pathname}:`;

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
 * Returns what follows a prefix in the name of each saved value that has it.
 * @param {string} prefix
 */
export function savedUnder(prefix) {
  const names = new Set([...unsaved].filter(([, value]) => value).map(([name]) => PREFIX + name));
  try {
    for (const key of Object.keys(localStorage)) names.add(key);
  } catch {
    // Storage is blocked, so it holds none.
  }
  return [...names].filter((key) => key.startsWith(PREFIX + prefix)).map((key) => key.slice((PREFIX + prefix).length));
}

/**
 * Calls back, with the rest of its name, when another tab saves a value whose name has a prefix.
 * @param {string} prefix
 * @param {(rest: string) => void} changed
 */
export function watch(prefix, changed) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX + prefix) && changed(key.slice((PREFIX + prefix).length)));
}
