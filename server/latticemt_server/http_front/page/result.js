/** Showing a text's translation, the model's own, and the closest match. */

import { byId, fill, fillList, html } from "./dom.js";
import { showLattices } from "./lattice.js";

const ORIGINS = {
  ORIGIN_MEMORY: "from the memory",
  ORIGIN_LATTICE: "from the lattice",
  ORIGIN_MIXED: "lattice and model",
  ORIGIN_MODEL: "from the model",
};
const WORDS = /([%\p{L}\p{M}\p{N}]+)/u;

function showConfidence(id, confidence) {
  if (confidence === undefined) return fill(id, []);
  const title = "The chance that a reviewer changes little";
  const meter = html("meter", { value: confidence, low: 0.3, high: 0.7, optimum: 1, title, "aria-hidden": true });
  fill(id, [meter, `${Math.round(100 * confidence)}% confidence`]);
}

const warningsOf = ({ warnings = [], broken_terms = [] }) => [
  ...warnings,
  ...broken_terms.map(({ source, target }) => `it breaks the glossary: ${[source, target].filter(Boolean).join(" → ")}`),
];

/** `stored` with a mark on each word that `source` lacks. */
function withDifferences(stored, source) {
  const known = new Set(source.toLowerCase().split(WORDS));
  const isNew = (part, at) => at % 2 && !known.has(part.toLowerCase());
  return stored.split(WORDS).map((part, at) => (isNew(part, at) ? html("mark", {}, [part]) : part));
}

function showClosest({ closest, match = 0 }, source) {
  byId("closest").hidden = !closest;
  byId("match").textContent = `${match}% alike`;
  fill("closest-source", withDifferences(closest?.source ?? "", source));
  byId("closest-target").textContent = closest?.target ?? "";
}

/** Shows the model's own result, or a note on why there is none. */
export function showOwn(result, note = "") {
  byId("own-text").textContent = result?.text ?? "";
  byId("own-text").hidden = !result;
  byId("own-note").textContent = note;
  showConfidence("own-confidence", result?.confidence);
  fillList("own-warnings", warningsOf(result ?? {}));
}

export function showResult(source, result, { domain, source_lang, target_lang }) {
  byId("result").hidden = false;
  byId("result").ariaBusy = "false";
  for (const id of ["source", "closest-source"]) byId(id).lang = source_lang;
  for (const id of ["translation", "own-text", "closest-target"]) byId(id).lang = target_lang;
  byId("translation").value = result.text;
  byId("origin").textContent = ORIGINS[result.origin] ?? "";
  showConfidence("confidence", result.confidence);
  fillList("warnings", warningsOf(result));
  showClosest(result, source);
  byId("own").hidden = byId("lattice").hidden = !domain;
  showLattices(result);
}
