// Talking to the server. Addresses are relative, so they carry the page's token.

const RETRY_MS = 1000;

/** The server has answered, and said no. */
export class Refusal extends Error {}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<unknown>}
 */
export async function ask(path, options) {
  const response = await fetch(`api/${path}`, options);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const body = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Refusal(body.error);
  return body;
}

/**
 * Waits out a lost connection. A change that arrives twice is refused by its version.
 * @param {string} path
 * @param {RequestInit} options
 * @param {() => Promise<unknown>} [check] Throws if trying again is useless.
 */
export async function deliver(path, options, check) {
  for (;;) {
    try {
      return await ask(path, options);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await check?.();
      await pause(RETRY_MS);
    }
  }
}

/**
 * @param {string} path
 * @param {object} fields
 */
export function post(path, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  return deliver(path, { method: "POST", headers, body: JSON.stringify(fields) });
}

/**
 * Names an object as the page shows it.
 * @param {Item} item
 */
export function seen(item) {
  return { object: item.name, version: item.version };
}

/**
 * @param {Item} item
 * @param {string} path
 * @param {Record<string, string>} more
 */
export function objectPath(item, path, more = {}) {
  return `object/${path}?${new URLSearchParams({ ...seen(item), ...more })}`;
}
