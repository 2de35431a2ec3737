/** A lattice's arcs as an SVG picture. */

import { svg } from "./dom.js";
import { BEND, layOut } from "./layout.js";

const FONT = { size: 14, family: "system-ui, sans-serif" };
const [LANE, BOX, PADDING, MARGIN] = [31, 24, 7, 8];
const LONGEST_LABEL = 90;
/** A picture that would have to shrink more than this scrolls instead. */
const LEAST_SCALE = 0.8;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

function labelled(arc) {
  const characters = [...arc.words];
  const label = characters.length > LONGEST_LABEL ? `${characters.slice(0, LONGEST_LABEL - 1).join("")}…` : arc.words;
  return { ...arc, label, width: label ? ruler.measureText(label).width + 2 * PADDING : 0 };
}

function lineOf(arc, from, to) {
  const [y, fromY, toY] = [arc.lane, from.lane, to.lane].map((lane) => lane * LANE);
  const [out, back] = [from.x + BEND / 2, to.x - BEND / 2];
  return `M${from.x} ${fromY}C${out + 4} ${fromY} ${out - 4} ${y} ${from.x + BEND} ${y}
    H${to.x - BEND}C${back + 4} ${y} ${back - 4} ${toY} ${to.x} ${toY}`;
}

/** An arc's line and its label. They are apart so that every label lies above every line. */
function partsOf(arc, states) {
  const kinds = ["arc", arc.chosen && "chosen", arc.best && "best"].filter(Boolean).join(" ");
  const line = svg("path", { class: kinds, d: lineOf(arc, states[arc.source], states[arc.target]) });
  if (!arc.label) return { line };
  const y = arc.lane * LANE;
  const label = svg("g", { class: kinds }, [
    svg("title", {}, [`${arc.words}\nscore ${arc.score.toFixed(2)}`]),
    svg("rect", { x: arc.x - arc.width / 2, y: y - BOX / 2, width: arc.width, height: BOX, rx: 6 }),
    svg("text", { x: arc.x, y }, [arc.label]),
  ]);
  for (const type of ["pointerenter", "pointerleave"]) {
    label.addEventListener(type, () => {
      for (const part of [line, label]) part.classList.toggle("pointed", type === "pointerenter");
    });
  }
  return { line, label };
}

function description(arcs) {
  const path = (mark) => arcs.filter((arc) => arc[mark] && arc.words).map((arc) => arc.words).join(" ");
  return `Chosen path: ${path("chosen") || "none"}. Best by the lattice's scores: ${path("best")}`;
}

/** The picture, shrunk a little if it then fits into `room` pixels. */
export function draw(given, room) {
  const { arcs, states } = layOut(given.map(labelled), room - 2 * MARGIN);
  const lanes = arcs.map((arc) => arc.lane);
  const top = Math.min(...lanes) * LANE - LANE / 2;
  const [width, height] = [states.at(-1).x + 2 * MARGIN, Math.max(...lanes) * LANE + LANE / 2 - top];
  const scale = room / width < LEAST_SCALE ? 1 : Math.min(1, room / width);
  const parts = arcs.toSorted((a, b) => a.chosen - b.chosen || a.best - b.best).map((arc) => partsOf(arc, states));
  const chosen = new Set(arcs.filter((arc) => arc.chosen).flatMap((arc) => [arc.source, arc.target]));
  const dots = states.map(({ x, lane }, state) =>
    svg("circle", { class: chosen.has(state) ? "state chosen" : "state", cx: x, cy: lane * LANE, r: 3.5 }),
  );
  const attributes = {
    role: "img",
    "aria-label": description(arcs),
    viewBox: `${-MARGIN} ${top} ${width} ${height}`,
    width: Math.floor(width * scale),
    height: height * scale,
    "font-size": FONT.size,
    "font-family": FONT.family,
  };
  return svg("svg", attributes, [...parts.map(({ line }) => line), ...dots, ...parts.flatMap(({ label }) => label ?? [])]);
}
