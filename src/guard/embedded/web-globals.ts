// The globals that the library expects, and that a bare V8 context lacks.
import "core-js/modules/web.dom-exception.constructor.js";
import "core-js/modules/web.atob.js";
import "core-js/modules/web.btoa.js";
import "core-js/modules/web.structured-clone.js";
import "core-js/modules/web.url.js";
import "core-js/modules/web.url.can-parse.js";
import "core-js/modules/web.url-search-params.js";
import { TextDecoder, TextEncoder } from "@exodus/bytes/encoding-lite.js";
import { askHost, beforeExit, clearTimer, now, setInterval, setTimeout } from "./event-loop.js";
import { AbortController, fetch, Headers } from "./host-fetch.js";

/** The ids are no secrets, and V8 seeds the generator of each context from the system's entropy. */
function randomUUID(): string {
  const digit = (place: string): number => (place === "x" ? Math.random() * 16 : 8 + Math.random() * 4);
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => Math.floor(digit(place)).toString(16));
}

/** Only HMAC with SHA-256, which signs webhooks. */
const subtle = {
  importKey: async (_format: "raw", key: Uint8Array) => key,
  sign: (_algorithm: "HMAC", key: Uint8Array, content: Uint8Array) =>
    askHost<number[]>("sign", { key: [...key], content: [...content] }),
};

Object.assign(globalThis, {
  AbortController,
  clearInterval: clearTimer,
  clearTimeout: clearTimer,
  crypto: { randomUUID, subtle },
  fetch,
  Headers,
  performance: { now },
  process: { on: (_type: "beforeExit", task: () => void) => beforeExit.push(task) },
  setInterval,
  setTimeout,
  TextDecoder,
  TextEncoder,
});
