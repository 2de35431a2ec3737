/** The API key: the form that asks for it, and its keeping for the life of the tab. */

import { byId, onSubmit } from "./dom.js";

const NAME = "latticemt-key";

/** A browser that blocks storage throws on any use of it. The key then lasts as long as the page. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let key = withStorage((storage) => storage.getItem(NAME));
let waiting, focusedBefore;

export const currentKey = () => key;

/** Shows the form, and calls `retry` once it has a key. */
export function askForKey(retry) {
  waiting = retry;
  if (byId("key-form").hidden) focusedBefore = document.activeElement;
  byId("key-form").hidden = false;
  byId("key").focus();
}

onSubmit("key-form", () => {
  key = byId("key").value.trim();
  withStorage((storage) => storage.setItem(NAME, key));
  byId("key").value = "";
  byId("key-form").hidden = true;
  (focusedBefore === document.body ? byId("source") : focusedBefore).focus();
  waiting();
});
