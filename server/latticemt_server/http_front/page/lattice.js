/** The lattice's card: the choice of a sentence, its drawing, and its arcs as a table. */

import { byId, fill, html } from "./dom.js";
import { draw } from "./drawing.js";

/** Protobuf's JSON may leave out the fields that have these values. */
const BLANK_ARC = { source: 0, target: 0, words: "", score: 0, chosen: false, best: false };
const LONGEST_OPTION = 90;

let excerpts = [];

function rowOf({ source, target, words, score, chosen, best }) {
  const paths = [chosen && "chosen", best && "best"].filter(Boolean).join(", ");
  return html("tr", {}, [source, target, words, score.toFixed(2), paths].map((cell) => html("td", {}, [cell])));
}

function showExcerpt({ arcs: given = [], total_arcs = 0 }) {
  const arcs = given.map((arc) => ({ ...BLANK_ARC, ...arc }));
  const hasChoice = arcs.some((arc) => arc.chosen);
  byId("legend-chosen").hidden = !hasChoice;
  byId("legend-best").hidden = arcs.every((arc) => arc.chosen === arc.best);
  const unused = hasChoice ? "" : ". The model's own translation was taken instead.";
  byId("lattice-note").textContent = `${arcs.length} of ${total_arcs.toLocaleString("en")} arcs${unused}`;
  fill("drawing", [draw(arcs, byId("drawing").clientWidth)]);
  fill("arc-rows", arcs.map(rowOf));
}

export function showLattices(result) {
  excerpts = result.excerpts ?? [];
  fill("sentence", excerpts.map(({ source = "" }) => new Option(source.slice(0, LONGEST_OPTION))));
  byId("sentence-field").hidden = excerpts.length < 2;
  for (const id of ["legend", "drawing", "arcs"]) byId(id).hidden = !excerpts.length;
  if (excerpts.length) return showExcerpt(excerpts[0]);
  const reasons = { ORIGIN_MEMORY: ": the memory has this text", ORIGIN_MODEL: ": the model translated alone" };
  byId("lattice-note").textContent = `None was searched${reasons[result.origin] ?? ""}.`;
}

byId("sentence").addEventListener("change", (event) => showExcerpt(excerpts[event.target.selectedIndex]));
