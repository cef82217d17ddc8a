// The server's state, kept current; and the user's changes to it, one after the other.

import { ask, messageOf, pause, Refusal } from "./api.js";
import { sentence } from "./dom.js";
import { notify } from "./widgets/notice.js";

const IDLE_MS = 1000;
const BUSY_MS = 250;

/** @type {State | undefined} */
let state;
/** @type {(state: State) => void} */
let show = () => {};
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let asked = 0;
let answered = 0;

export function current() {
  if (!state) throw new Error("the state has not come yet");
  return state;
}

/** After a change that only this page knows of. */
export function render() {
  if (state) show(state);
}

export async function refresh() {
  const number = ++asked;
  const banner = /** @type {HTMLElement} */ (document.getElementById("connection"));
  try {
    const fresh = /** @type {State} */ (await ask("state"));
    if (number > answered) [state, answered] = [fresh, number];
    banner.hidden = true;
  } catch (error) {
    const lost = "No connection to the studio. Your work is kept, and goes on when it is back.";
    banner.textContent = error instanceof Refusal ? error.message : lost;
    banner.hidden = false;
  }
  render();
}

/**
 * Runs a change after the earlier ones have shown their effect. A refusal is told to the user.
 * @param {() => Promise<unknown>} change
 */
export function act(change) {
  queue = queue
    .then(change)
    .catch((error) => notify(sentence(messageOf(error)), { isError: true }))
    .then(refresh);
  return queue;
}

/** @param {Job | null} job */
export function isActive(job) {
  return job?.state === "running" || job?.state === "cancelling";
}

/**
 * @param {State} shown
 * @returns {GoodItem[]}
 */
export function goodItems(shown) {
  return shown.objects.flatMap((item) => (item.model ? [{ ...item, model: item.model }] : []));
}

/** @param {(state: State) => void} listener */
export async function follow(listener) {
  show = listener;
  for (;;) {
    if (!document.hidden) await refresh();
    await pause(state && (state.masks.busy || isActive(state.job)) ? BUSY_MS : IDLE_MS);
  }
}
