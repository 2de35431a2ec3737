/** The calls of the server's JSON API. */

import { currentKey } from "./key.js";

const prefix = location.pathname.match(/\/d\/([^/]+)\/$/);
// A call under the prefix would always take its domain, and the page also asks for the model alone.
const root = new URL(prefix ? "../../" : "./", location.origin + location.pathname);

/** The domain that the page's address names, if any. */
export const addressedDomain = prefix && decodeURIComponent(prefix[1]);

/** A call that failed. `wantsKey` says that another key may help. */
export class CallError extends Error {
  constructor(message, wantsKey = false) {
    super(message);
    this.wantsKey = wantsKey;
  }
}

async function call(path, { headers = {}, ...request } = {}) {
  if (currentKey()) headers.Authorization = `Bearer ${currentKey()}`;
  const response = await fetch(new URL(`api/${path}`, root), { headers, ...request }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  request.signal?.throwIfAborted();
  if (!response) throw new CallError("the server cannot be reached");
  if (response.ok && answer) return answer;
  const message = answer?.error?.message ?? `the server's answer cannot be read (status ${response.status})`;
  throw new CallError(message, response.status === 401 || response.status === 403);
}

const post = (path, message, signal) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(message), signal });

export const info = () => call("info");

/** The result for one source. Its failure is thrown. */
export async function translate(source, options, signal) {
  const [result] = (await post("translate", { options, items: [{ source }] }, signal)).results;
  if (result.error) throw new CallError(result.error.message);
  return { ...result, text: result.hypotheses[0].text ?? "" };
}

export const learn = (domain, pair) => post("learn", { domain, pairs: [pair] });

export function translateFile(file, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  body.append("file", file);
  return call("file", { method: "POST", body, signal });
}
