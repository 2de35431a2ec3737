/** Running the page's requests: only the newest counts, and a failure is shown. */

import { byId } from "./dom.js";
import { askForKey } from "./key.js";

let running = new AbortController();

/** Aborts the task under way, and clears what the last one said. */
export function cancel() {
  running.abort();
  byId("status").textContent = byId("error").textContent = "";
  byId("result").ariaBusy = "false";
}

/** Runs `task(signal)` in place of any other, with `status` shown. What it returns is shown next. */
export async function run(status, task) {
  cancel();
  const { signal } = (running = new AbortController());
  byId("status").textContent = status;
  try {
    const said = await task(signal);
    if (!signal.aborted) byId("status").textContent = said ?? "";
  } catch (error) {
    if (signal.aborted) return;
    cancel();
    byId("error").textContent = `Error: ${error.message}`;
    if (error.wantsKey) askForKey(() => run(status, task));
  }
}
