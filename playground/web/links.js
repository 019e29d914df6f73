// Where the work is kept: in the address, in this tab for a reload, and in this browser for a later visit.

export const DEFAULTS = {
  program: "", pattern: "(ab)*", notation: "python", letters: "", dialect: "", longest: "",
  attention: "hard", steps: "1000", view: "trace", word: "",
};
const LONGEST_LINK = 500_000; // characters; Firefox refuses an address of twice that
const MOST_DRAFTS = 10;
const DELAY = 400; // milliseconds; browsers limit how often the address may change

/** The address that holds the state, or null if it would be too long. */
export function linkTo(state) {
  // The word is always there and comes last, so that a link that was cut short inside its program can be told.
  const names = Object.keys(DEFAULTS).filter((name) => name === "program" || name === "word" || state[name] !== DEFAULTS[name]);
  const text = new URLSearchParams(names.map((name) => [name, state[name]])).toString();
  // Markdown reads * and _ as emphasis.
  const link = `${location.href.split("#")[0]}#${text.replaceAll("*", "%2A").replaceAll("_", "%5F")}`;
  return link.length <= LONGEST_LINK ? link : null;
}

const addressOf = (state) => linkTo(state) ?? location.href.split("#")[0];

/** The state that the address holds, or null, and whether it looks damaged. */
export function linked() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const known = Object.keys(DEFAULTS).filter((name) => fields.has(name));
  const state = known.length ? { ...DEFAULTS, ...Object.fromEntries(known.map((name) => [name, fields.get(name)])) } : null;
  return { state, damaged: state ? fields.has("program") && !fields.has("word") : location.hash.length > 1 };
}

// Storage may be full or switched off. The address then holds the work alone.
function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function write(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

let timer;

/** The address lags behind the typing, so the tab also holds the state, with the address that it is newer than. */
export function remember(state) {
  const keep = () => write("sessionStorage", "rasp.tab", { address: location.href, state });
  keep();
  clearTimeout(timer);
  const address = location.href;
  timer = setTimeout(() => {
    if (location.href !== address) return; // another link was opened meanwhile
    history.replaceState(null, "", addressOf(state));
    keep();
  }, DELAY);
}

/** Gives the next state an entry of its own in the browser's history, so that Back returns to this one. */
export function leave(state, next) {
  history.replaceState(null, "", addressOf(state));
  history.pushState(null, "", addressOf(next));
}

/** The state from before a reload, or null. */
export function reloaded() {
  const kept = read("sessionStorage", "rasp.tab");
  const [visit] = performance.getEntriesByType("navigation");
  return kept?.address === location.href && visit?.type !== "navigate" ? { ...DEFAULTS, ...kept.state } : null;
}

/** The last programs that were typed, the newest first. */
export const drafts = () => read("localStorage", "rasp.drafts") ?? [];

/** It replaces only the draft that it grew from, so typing into a linked program or an example loses no other. */
export function keepDraft({ program, word }, before) {
  const others = drafts().filter((draft) => draft.program !== before && draft.program !== program);
  const kept = [{ program, word }, ...others].filter((draft) => draft.program.trim()).slice(0, MOST_DRAFTS);
  while (!write("localStorage", "rasp.drafts", kept) && kept.length > 1) kept.pop();
}
