// Charts over one axis of steps, with the perturbations and the replay's cursor across them.

const MARGIN = { left: 46, right: 12, top: 12, bottom: 22, title: 28 };
const CHARTS_HEIGHT = 500;
const NARROW = 440; // pixels, below which a chart's heading takes two lines
const EMPTY_HEIGHT = 56;
const FEW_PERTURBATIONS = 20; // more than these would bury the charts in lines

/** Round values that cover `low` to `high` in about `count` intervals. */
function ticks(low, high, count) {
  const rough = (high - low || 1) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = [1, 2, 5, 10].find((factor) => factor * unit >= rough) * unit;
  const first = Math.floor(low / gap);
  return range(first, Math.max(first + 1, Math.ceil(high / gap)) + 1).map((index) => index * gap);
}

class Timelines {
  constructor(canvas, frames) {
    const { timelines, colours, utilityName } = frames.data;
    Object.assign(this, { canvas, timelines, first: frames.steps[0], last: frames.steps[frames.last] });
    const recorded = !Number.isNaN(frames.arrays.utility[0]);
    this.charts = [
      ["utility", "Utility", `${utilityName} a step, mean of ${timelines.window}`, colours.goal, recorded ? "none" : "not recorded"],
      ["confusion", "Confusion", "whole team, a step", colours.belief, "none"],
      ["penalties", "Penalties", "reward lost, a step", PENALTY],
      ["bytes", "Bytes", "on the air, a step", colours.speaker, "silent throughout"],
      ["agreement", "Blueprint agreement", "% of robots", colours.robot],
    ]
      .map(([name, title, detail, colour, absent]) => ({ name, title, detail, colour, absent }))
      .filter(({ name, absent }) => absent || timelines.series[name].some(Boolean));
    const empty = this.charts.filter(({ name }) => !timelines.series[name].some(Boolean));
    const share = (CHARTS_HEIGHT - empty.length * EMPTY_HEIGHT) / (this.charts.length - empty.length);
    let above = MARGIN.top;
    for (const chart of this.charts) {
      Object.assign(chart, { above, isEmpty: empty.includes(chart) });
      chart.below = above += chart.isEmpty ? EMPTY_HEIGHT : share;
    }
    this.resize();
  }

  resize() {
    const height = MARGIN.top + CHARTS_HEIGHT + MARGIN.bottom;
    this.painter = new Painter(this.canvas, innerWidthOf(this.canvas.parentElement), height);
    this.span = this.painter.width - MARGIN.left - MARGIN.right;
  }

  x(step) {
    const share = (step - this.first) / (this.last - this.first || 1);
    return MARGIN.left + this.span * Math.min(1, Math.max(0, share));
  }

  stepAt(pixel) {
    return this.first + ((pixel - MARGIN.left) / this.span) * (this.last - this.first);
  }

  /** The first and last of the steps that the figures beside the charts are for. */
  binAt(step) {
    const bin = lastAtMost(this.timelines.steps, step);
    return [this.timelines.steps[bin], this.timelines.lasts[bin]];
  }

  draw(step) {
    const { painter, timelines } = this;
    painter.clear();
    for (const chart of this.charts) this.drawChart(chart, step);
    for (const x of new Set(timelines.perturbations.map((when) => Math.round(this.x(when))))) {
      painter.polygon([[x - 3.5, 2], [x + 3.5, 2], [x, 10]], INK);
    }
    for (const x of new Set(timelines.episodes.map((when) => Math.round(this.x(when))))) {
      painter.line([[x, painter.height - MARGIN.bottom - 5], [x, painter.height - MARGIN.bottom + 3]], INK);
    }
    for (const tick of ticks(this.first, this.last, 5)) {
      if (tick < this.first || tick > this.last || tick % 1) continue;
      const label = tick === 0 ? "step 0" : format(tick);
      painter.text([this.x(tick), painter.height - 8], label, { colour: SOFT_INK, align: "center", size: 11 });
    }
  }

  drawChart({ name, title, detail, colour, absent, isEmpty, above, below }, step) {
    const { painter, timelines } = this;
    const isNarrow = painter.width < NARROW;
    const [top, bottom] = [above + MARGIN.title + 12 * isNarrow, below - 6];
    const upright = (when, ...style) => painter.line([[this.x(when), top], [this.x(when), bottom]], ...style);
    const values = timelines.series[name];
    const known = values.filter((value) => value !== null);
    const titleWidth = painter.text([0, above + 12], title, { size: 13, weight: 600 });
    painter.text(isNarrow ? [0, above + 25] : [titleWidth + 8, above + 12], detail, { colour: SOFT_INK, size: 11 });
    if (isEmpty) {
      painter.text([MARGIN.left + this.span / 2, (top + bottom) / 2], absent, { colour: SOFT_INK, align: "center" });
      return;
    }
    const now = values[lastAtMost(timelines.steps, step)];
    const kind = new Set(this.binAt(step)).size === 1 ? "" : name === "agreement" ? "lowest " : "mean ";
    if (now !== null) painter.text([painter.width, above + 12], kind + format(now), { align: "right", weight: 600 });

    for (const [start, end] of timelines.jamming) {
      painter.box([this.x(start), top], this.x(end) - this.x(start), bottom - top, "#0000001c");
    }
    const levels = ticks(Math.min(0, ...known), Math.max(0, ...known), name === "agreement" ? 2 : 3);
    const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);
    for (const level of levels) {
      painter.line([[MARGIN.left, y(level)], [MARGIN.left + this.span, y(level)]], "#e6e9ec");
      const label = level.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
      painter.text([MARGIN.left - 6, y(level)], label, { colour: SOFT_INK, align: "right", size: 11 });
    }
    if (timelines.perturbations.length <= FEW_PERTURBATIONS) {
      for (const when of timelines.perturbations) upright(when, SOFT_INK, 1, [3, 3]);
    }
    const middle = (bin) => this.x((timelines.steps[bin] + timelines.lasts[bin]) / 2);
    const points = values.flatMap((value, bin) => (value === null ? [] : [[middle(bin), y(value)]]));
    painter.faded(0.15, () => painter.polygon([[points[0][0], y(0)], ...points, [points.at(-1)[0], y(0)]], colour));
    painter.line(points, colour, 1.4);
    upright(step, INK, 1.5);
  }
}
