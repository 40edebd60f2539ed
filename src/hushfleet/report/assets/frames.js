// The recorded frames, as replay.py packed them. Points are [x, y] in metres from the top left, or null.

const ARRAY_TYPES = {
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array,
  int32: Int32Array, float32: Float32Array, float64: Float64Array,
};
const NOWHERE = 65535;
const NO_HEADING = 255;
const HEADINGS = 240;

/** The index of the last of some ascending values that is at most `value`, or 0. */
function lastAtMost(values, value) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (values[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

class Frames {
  static async unpack(data) {
    const stream = new Response(bytesOf(data.replay.packed)).body.pipeThrough(new DecompressionStream("deflate"));
    const block = await new Response(stream).arrayBuffer();
    const arrays = {};
    for (const [name, [type, offset, length]] of Object.entries(data.replay.index)) {
      arrays[name] = new ARRAY_TYPES[type](block, offset, length);
    }
    return new Frames(data, arrays);
  }

  constructor(data, arrays) {
    this.data = data;
    this.arrays = arrays;
    this.steps = arrays.steps;
    this.last = arrays.steps.length - 1;
    this.robots = range(0, data.robots.length);
  }

  point(name, index) {
    const [x, y] = [this.arrays[name][2 * index], this.arrays[name][2 * index + 1]];
    const { width, height } = this.data.viewport;
    return x === NOWHERE ? null : [(x * width) / (NOWHERE - 1), (y * height) / (NOWHERE - 1)];
  }

  slot(frame, robot) {
    return frame * this.robots.length + robot;
  }

  /** `time` is a frame, plus how far robots have come towards the next. */
  stepAt(time) {
    const frame = Math.floor(time);
    return this.steps[frame] + (time - frame) * ((this.steps[frame + 1] ?? 0) - this.steps[frame]);
  }

  timeOf(step) {
    const frame = lastAtMost(this.steps, step);
    return frame + Math.max(0, (step - this.steps[frame]) / (this.steps[frame + 1] - this.steps[frame]) || 0);
  }

  /** The last of the poses that were recorded between steps, or -1 if there are none. */
  trackAt(time) {
    return this.arrays.trackSteps.length ? lastAtMost(this.arrays.trackSteps, this.stepAt(time) + 1e-4) : -1;
  }

  /** Where a robot drove between two of those. */
  track(robot, from, to) {
    return range(Math.max(0, from), to + 1).map((index) => this.point("trackPoints", this.slot(index, robot)));
  }

  position(time, robot) {
    if (this.trackAt(time) >= 0) return this.point("trackPoints", this.slot(this.trackAt(time), robot));
    const frame = Math.floor(time);
    const here = this.point("positions", this.slot(frame, robot));
    const goesOn = frame < this.last && this.arrays.episodes[frame + 1] === this.arrays.episodes[frame];
    const next = goesOn && this.point("positions", this.slot(frame + 1, robot));
    return here && next ? here.map((value, axis) => value + (time - frame) * (next[axis] - value)) : here;
  }

  goal(frame, robot) {
    return this.point("goals", this.slot(frame, robot));
  }

  heading(time, robot) {
    const [{ headings, trackHeadings }, pose] = [this.arrays, this.trackAt(time)];
    const heading = pose < 0 ? headings[this.slot(Math.floor(time), robot)] : trackHeadings[this.slot(pose, robot)];
    return heading === NO_HEADING ? null : (2 * Math.PI * heading) / HEADINGS;
  }

  /** What the robot broadcasts, or "". */
  says(frame, robot) {
    return this.data.replay.words[this.arrays.speech[this.slot(frame, robot)]];
  }

  /** The places that its broadcast is about. */
  speaksOf(frame, robot) {
    return this.points("subject", this.arrays.speech[this.slot(frame, robot)]);
  }

  isJammed(frame) {
    return this.data.timelines.jamming.some(([start, end]) => start <= this.steps[frame] && this.steps[frame] < end);
  }

  penalty(frame, robot) {
    return this.arrays.penalties[this.slot(frame, robot)];
  }

  items(frame) {
    const { itemEnds, itemKinds, itemSizes } = this.arrays;
    return range(itemEnds[frame], itemEnds[frame + 1])
      .map((item) => ({ kind: itemKinds[item], size: itemSizes[item], at: this.point("itemPoints", item) }))
      .filter((item) => item.at);
  }

  /** The plan that a robot holds, or -1. */
  plan(frame, robot) {
    return this.arrays.plans[this.slot(frame, robot)];
  }

  /** Where a plan puts a robot at a step. */
  planned(plan, step, robot) {
    const { planStarts, planEnds } = this.arrays;
    const row = Math.min(planEnds[plan] + Math.max(0, step - planStarts[plan]), planEnds[plan + 1] - 1);
    return this.point("planPoints", this.slot(row, robot));
  }

  /** One of several lists of points. */
  points(name, list) {
    const ends = this.arrays[`${name}Ends`];
    return range(ends[list], ends[list + 1]).map((index) => this.point(`${name}Points`, index));
  }

  /** By a robot's blueprint, or by its own memory if it drives alone. Null if neither was recorded. */
  takenAsClosed(frame, robot) {
    const [plan, alone] = [this.plan(frame, robot), this.arrays.alone[this.slot(frame, robot)]];
    if (plan >= 0) return this.points("closed", plan);
    return alone < 0 ? null : this.points("alone", alone);
  }

  lanes() {
    const ends = (lane) => [this.point("lanes", 2 * lane), this.point("lanes", 2 * lane + 1)];
    return range(0, this.arrays.lanes.length / 4).map(ends);
  }

  /** Which version of the walls a frame has, or -1 if the world has no grid. */
  wallsAt(frame) {
    const { wallSteps } = this.arrays;
    return wallSteps.length ? lastAtMost(wallSteps, this.steps[frame]) : -1;
  }

  isWall(version, cell) {
    const [rows, columns] = this.arrays.wallShape;
    return bitOf(this.arrays.walls, 8 * version * Math.ceil((rows * columns) / 8) + cell);
  }
}
