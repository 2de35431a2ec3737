/** Teaching a domain the translation as the user has edited it. */

import * as api from "./api.js";
import { byId, onSubmit } from "./dom.js";
import { askForKey } from "./key.js";

/** The translation on show: its source, its draft, its domain, and whether that learns. */
let offered = null;
let isSending = false;

function say(text, kind = "") {
  byId("teach-status").textContent = text;
  byId("teach-status").className = kind;
}

function showOffer() {
  byId("translation").readOnly = !offered;
  byId("teach").disabled = !offered?.learns || offered.source !== byId("source").value;
  if (!offered) return;
  byId("teach").hidden = !offered.learns;
  let hint = `Edit the translation, and “${offered.domain}” will learn it.`;
  if (!offered.domain) hint = "";
  else if (!offered.learns) hint = "This domain does not learn: the server needs --learn for it.";
  else if (byId("teach").disabled) hint = "The source has changed. Translate it before you teach.";
  else if (byId("teach-status").textContent) hint = "";
  byId("teach-hint").textContent = hint;
}

/** Sets what can be taught: nothing while a translation is awaited, which would replace any edit. */
export function offerTeaching(translation) {
  offered = translation;
  say("");
  showOffer();
}

async function teach() {
  if (isSending || byId("teach").disabled) return;
  const taught = offered;
  const { domain, source, draft } = taught;
  isSending = true;
  say("Teaching…", "hint");
  let outcome;
  try {
    const { refused = [] } = await api.learn(domain, { source, target: byId("translation").value, draft });
    outcome = refused.length
      ? [`Refused: ${refused[0].cause}`, "error"]
      : [`Learnt. “${domain}” uses it from now on.`, "learnt"];
  } catch (error) {
    outcome = [`Not learnt: ${error.message}`, "error"];
    if (error.wantsKey) askForKey(() => taught === offered && teach());
  }
  isSending = false;
  if (taught === offered) say(...outcome);
  // The page has moved on to another text, but a correction must not be lost unnoticed.
  else if (outcome[1] === "error") byId("error").textContent = `${outcome[0]} (“${source}”)`;
  showOffer();
}

onSubmit("teach-form", teach);
byId("source").addEventListener("input", showOffer);
byId("translation").addEventListener("input", () => {
  if (!isSending) offerTeaching(offered);
});
