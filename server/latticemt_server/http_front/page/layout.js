/**
 * Where a lattice's states and arcs go in a drawing.
 *
 * The lattice is cut into ears: paths whose inner states lie on no earlier ear. The first is the chosen path, in
 * lane 0. Each later one takes the nearest lane that is free for its whole length.
 */

/** The room beside a state in which lines change lanes. */
export const BEND = 20;
const MOST_STRETCH = 1.6;

/** Each state's distance from the left: midway between the least and the most that its arcs allow. */
function distances(arcs, last) {
  const [before, after] = [Array(last + 1).fill(0), Array(last + 1).fill(0)];
  const length = (arc) => arc.width + 2 * BEND;
  for (const arc of arcs) before[arc.target] = Math.max(before[arc.target], before[arc.source] + length(arc));
  for (const arc of arcs.toReversed()) after[arc.source] = Math.max(after[arc.source], after[arc.target] + length(arc));
  return before.map((least, state) => (least + before[last] - after[state]) / 2);
}

/** The ear that starts with `arc`. It goes on along the arcs of the highest rank, up to a state with a lane. */
function earFrom(arc, leaving, lanes) {
  const ear = [arc];
  while (!lanes.has(arc.target) && leaving.has(arc.target)) ear.push((arc = leaving.get(arc.target)[0]));
  return ear;
}

/** The lane in which `ear` has room, and crosses and bends least. */
function laneFor(ear, placed, lanes, xs) {
  const [start, end] = [ear[0].source, ear.at(-1).target];
  const beside = placed.filter((arc) => xs[arc.source] < xs[end] && xs[start] < xs[arc.target]);
  const taken = new Set(beside.map((arc) => arc.lane));
  const costAt = (state, lane) => {
    const own = lanes.get(state);
    const isCrossed = (arc) =>
      xs[arc.source] < xs[state] && xs[state] < xs[arc.target] && (arc.lane - own) * (arc.lane - lane) < 0;
    return Math.abs(lane - own) + 3 * placed.filter(isCrossed).length;
  };
  const cost = (lane) => costAt(start, lane) + costAt(end, lane) + Math.abs(lane) / 2;
  const reach = Math.max(...[...taken].map(Math.abs)) + 1;
  const free = Array.from({ length: 2 * reach + 1 }, (_, at) => at - reach).filter((lane) => !taken.has(lane));
  return free.reduce((best, lane) => (cost(lane) < cost(best) ? lane : best));
}

/** The middle of an arc's label: near the arc's own, and if it can be, clear of the lines that cross its lane. */
function labelPlace(arc, arcs, lanes, xs) {
  const crosses = (other, state) => (arc.lane - other.lane) * (arc.lane - lanes.get(state)) < 0;
  const crossings = arcs.flatMap((other) => [
    ...(crosses(other, other.source) ? [xs[other.source] + BEND / 2] : []),
    ...(crosses(other, other.target) ? [xs[other.target] - BEND / 2] : []),
  ]);
  const middle = (xs[arc.source] + xs[arc.target]) / 2;
  const slack = (xs[arc.target] - xs[arc.source] - arc.width) / 2 - BEND;
  const clearance = (arc.width + BEND) / 2;
  const places = [middle, ...crossings.flatMap((x) => [x - clearance, x + clearance])]
    .filter((x) => Math.abs(x - middle) <= slack)
    .sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle));
  return places.find((x) => crossings.every((each) => Math.abs(each - x) > clearance - 1)) ?? middle;
}

/**
 * The `states`, each with its `x` and `lane`, and the `arcs`, each with its `lane` and its label's `x`.
 *
 * The arcs that are given have a label's `width`, and come in the order of the states that they leave.
 * A lattice that is narrower than `room` is stretched, so that labels can make way for lines.
 */
export function layOut(given, room) {
  const arcs = given.map((arc) => ({ ...arc }));
  const last = Math.max(...arcs.map((arc) => arc.target));
  const tight = distances(arcs, last);
  const xs = tight.map((x) => x * Math.max(1, Math.min(MOST_STRETCH, room / tight[last])));
  const rank = (arc) => 2 * arc.chosen + arc.best;
  const leaving = Map.groupBy(arcs.toSorted((a, b) => rank(b) - rank(a) || b.score - a.score), (arc) => arc.source);
  const lanes = new Map([[0, 0]]);
  const placed = [];
  const place = (ear, lane) => {
    for (const arc of ear) {
      arc.lane = lane;
      placed.push(arc);
      if (!lanes.has(arc.target)) lanes.set(arc.target, lane);
    }
  };
  place(earFrom(leaving.get(0)[0], leaving, lanes), 0);
  const span = (ear) => xs[ear.at(-1).target] - xs[ear[0].source];
  while (placed.length < arcs.length) {
    const ears = arcs
      .filter((arc) => arc.lane === undefined && lanes.has(arc.source))
      .map((arc) => earFrom(arc, leaving, lanes));
    const [ear] = ears.sort((a, b) => rank(b[0]) - rank(a[0]) || span(a) - span(b));
    place(ear, lanes.has(ear.at(-1).target) ? laneFor(ear, placed, lanes, xs) : 0);
  }
  for (const arc of arcs) arc.x = labelPlace(arc, arcs, lanes, xs);
  return { arcs, states: xs.map((x, state) => ({ x, lane: lanes.get(state) })) };
}
