/** Translating the typed text, with the chosen domain and by the model alone. */

import * as api from "./api.js";
import { currentChoice } from "./choice.js";
import { byId } from "./dom.js";
import { showOwn, showResult } from "./result.js";
import { cancel, run } from "./tasks.js";
import { offerTeaching } from "./teaching.js";

const ARCS = 30;

async function translateAlone(source, { options, hasModel }, signal) {
  if (!hasModel) return [null, "No neural model is in use, so the lattice's own best path is taken."];
  try {
    return [await api.translate(source, { ...options, domain: "" }, signal)];
  } catch (error) {
    return [null, `No translation: ${error.message}`];
  }
}

async function translate(source, signal) {
  const choice = currentChoice();
  const own = choice.options.domain && translateAlone(source, choice, signal);
  offerTeaching(null);
  byId("result").ariaBusy = "true";
  const result = await api.translate(source, { ...choice.options, excerpt_arcs: ARCS }, signal).catch((error) => {
    if (!signal.aborted) byId("result").hidden = true;
    throw error;
  });
  showResult(source, result, choice.options);
  offerTeaching({ source, draft: result.text, domain: choice.options.domain, learns: choice.learns });
  if (own) {
    showOwn(null, "Translating…");
    const shown = await own;
    if (!signal.aborted) showOwn(...shown);
  }
  return "Translated.";
}

export function translateText() {
  const source = byId("source").value;
  byId("file-result").hidden = true;
  if (source.trim()) return run("Translating…", (signal) => translate(source, signal));
  cancel();
  byId("result").hidden = true;
  byId("status").textContent = "Type a text first.";
}
