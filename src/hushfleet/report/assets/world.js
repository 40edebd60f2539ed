// The world from above: the replay, its legend, and the map of surprises.

const MOST_BUBBLES = 3;
const ECHO_FRAMES = 3; // a broadcast's ring spreads for this long
const TRAIL_POSES = 100;
const JAMMED = "#6e6e6e";
const PENALTY = "#b00020";
const NEW_WALL = "#4d4d4d";
const HEAT = [[255, 247, 214], [230, 159, 0], [213, 94, 0], [84, 20, 8]]; // darker at each stop

class WorldView extends MapView {
  constructor(canvas, frames, mostHeight) {
    super(canvas, frames.data, frames.lanes(), frames.robots.length, mostHeight);
    this.frames = frames;
  }

  /** Walls that the first frame did not have are darker. */
  drawWalls(frame) {
    const { frames } = this;
    const version = frames.wallsAt(frame);
    if (version >= 0 && this.walls?.version !== version) {
      const colourOf = (cell) => frames.isWall(version, cell) && (frames.isWall(0, cell) ? this.colours.wall : NEW_WALL);
      this.walls = { version, picture: wallPicture(frames.arrays.wallShape, colourOf) };
    }
    this.drawFloor(this.walls?.picture);
  }

  draw(time, chosen) {
    const frame = Math.floor(time);
    const items = this.frames.items(frame);
    const robots = this.frames.robots
      .map((robot) => ({ robot, at: this.frames.position(time, robot), says: this.frames.says(frame, robot) }))
      .filter(({ at }) => at);
    this.painter.clear();
    this.drawWalls(frame);
    this.drawItems(items, false);
    this.drawTracks(time, chosen);
    for (const { robot } of robots) this.drawIntent(frame, robot, chosen);
    for (const { robot, at, says } of robots) {
      const colour = says ? this.speakerColour(frame) : undefined;
      this.drawRobot(at, robot, robot === chosen, { colour, heading: this.frames.heading(time, robot) });
      if (this.frames.penalty(frame, robot)) this.painter.mark(at, this.size * 1.2, "box", PENALTY);
    }
    this.drawItems(items, true);
    if (chosen >= 0) this.drawBelief(frame, chosen);
    this.drawBroadcasts(time, robots);
    if (this.data.stepSeconds) this.drawScale();
  }

  speakerColour(frame) {
    return this.frames.isJammed(frame) ? JAMMED : this.colours.speaker;
  }

  resize() {
    super.resize();
    this.tracks = null;
  }

  /** All that was driven is faint, and is drawn once. The last stretch is strong. */
  drawTracks(time, chosen) {
    const { frames, painter } = this;
    const [now, last] = [frames.trackAt(time), frames.arrays.trackSteps.length - 1];
    if (now < 0) return;
    if (!this.tracks) {
      const { width, height } = this.data.viewport;
      const whole = new Painter((this.tracks = document.createElement("canvas")), width, height, painter.scale);
      for (const robot of frames.robots) whole.line(frames.track(robot, 0, last), this.colours.robot, 1);
    }
    painter.faded(0.35, () => painter.pen.drawImage(this.tracks, 0, 0, painter.width, painter.height));
    for (const robot of frames.robots) {
      const from = robot === chosen ? 0 : now - TRAIL_POSES;
      painter.line(frames.track(robot, from, now), robot === chosen ? INK : this.colours.robot, 2);
    }
  }

  drawScale() {
    const { painter, data: { viewport } } = this;
    const [metres, pixel] = [ticks(0, viewport.width, 8)[1], 1 / painter.scale];
    const [x, y] = [10 * pixel, viewport.height - 8 * pixel];
    painter.line([[x, y], [x + metres, y]], INK, 3);
    painter.text([x + metres + 5 * pixel, y], `${format(metres)} m`, { weight: 600 });
  }

  drawItems(items, overRobots) {
    for (const { kind, shape, colour, scale } of this.data.symbols.filter((s) => s.over_robots === overRobots)) {
      for (const item of items) if (item.kind === kind) this.painter.mark(item.at, item.size * scale, shape, colour);
    }
  }

  /** A robot's goal, and its route: in its own blueprint, or in the chosen robot's. */
  drawIntent(frame, robot, chosen) {
    const { frames } = this;
    const [plan, step] = [frames.plan(frame, chosen < 0 ? robot : chosen), frames.steps[frame]];
    const steps = plan < 0 ? [] : range(step, step + this.data.routeSteps + 1);
    const route = steps.map((then) => frames.planned(plan, then, robot)).filter(Boolean);
    this.drawRoute(route, frames.goal(frame, robot), robot === chosen);
  }

  drawBroadcasts(time, robots) {
    const { painter, size, colours } = this;
    const frame = Math.floor(time);
    const echoes = robots.flatMap(({ robot, at }) => {
      const spoke = range(0, Math.min(ECHO_FRAMES, frame + 1)).find((ago) => this.frames.says(frame - ago, robot));
      return spoke === undefined || this.frames.isJammed(frame - spoke) ? [] : [{ at, age: (time - frame + spoke) / ECHO_FRAMES }];
    });
    const spread = Math.min(size, 16 / painter.scale) * (echoes.length > 2 * MOST_BUBBLES ? 0.5 : 2);
    for (const { at, age } of echoes) {
      painter.faded(1 - age, () => painter.mark(at, size + spread * (0.6 + age), "ring", colours.speaker));
    }
    const speakers = robots.filter(({ says }) => says);
    const colour = this.speakerColour(frame);
    for (const { robot, at } of speakers) {
      for (const place of this.frames.speaksOf(frame, robot)) {
        painter.line([at, place], colour, 2, [3, 3]);
        painter.mark(place, size * 1.9, "box", colour);
      }
    }
    if (speakers.length > MOST_BUBBLES) return;
    for (const { at, says } of speakers) {
      painter.bubble(at, size + spread, colour === JAMMED ? `jammed: ${says}` : says, colour);
    }
  }

  drawBelief(frame, chosen) {
    const belief = beliefOf(this.frames, frame, chosen);
    for (const { expected, truth } of belief?.misplaced ?? []) {
      this.painter.line([expected, truth], this.colours.belief, 2, [4, 2]);
      this.painter.mark(expected, this.size * 1.1, "ghost", this.colours.belief);
    }
    for (const at of belief?.takenAsClosed ?? []) this.painter.mark(at, this.size * 1.5, "box", this.colours.belief);
  }

  /** The robot at a pixel of the canvas, or -1. */
  robotAt(frame, pixel) {
    return this.nearest(this.frames.robots.map((robot) => this.frames.position(frame, robot)), pixel, this.size, 8);
  }

  /** Returns the largest sum. */
  drawSurprise() {
    const { shape: [rows, columns], cells } = this.data.surprise;
    const [width, height] = [this.data.viewport.width / columns, this.data.viewport.height / rows];
    const most = cells.reduce((largest, [, sum]) => Math.max(largest, sum), 0);
    for (const [cell, sum] of cells) {
      const corner = [(cell % columns) * width, Math.floor(cell / columns) * height];
      this.painter.box(corner, width, height, heat(sum / most));
    }
    this.drawWalls(this.frames.last);
    return most;
  }
}

function heat(share) {
  const place = share * (HEAT.length - 1);
  const stop = Math.min(Math.floor(place), HEAT.length - 2);
  const mixed = HEAT[stop].map((value, channel) => value + (place - stop) * (HEAT[stop + 1][channel] - value));
  return `rgb(${mixed.join(" ")})`;
}

/** What a robot believes against the truth, or null if that is unknown. */
function beliefOf(frames, frame, chosen) {
  const [plan, takenAsClosed] = [frames.plan(frame, chosen), frames.takenAsClosed(frame, chosen)];
  if (!takenAsClosed) return null;
  const same = (a, b) => distance(a, b) < frames.data.viewport.robotSize / 4;
  const placed = (plan < 0 ? [] : frames.robots)
    .map((robot) => ({ expected: frames.planned(plan, frames.steps[frame], robot), truth: frames.position(frame, robot) }))
    .filter(({ expected, truth }) => expected && truth);
  const obstacle = frames.data.symbols.find(({ shape }) => shape === "cross").kind;
  const closed = frames.items(frame).filter(({ kind }) => kind === obstacle);
  return {
    isAlone: plan < 0,
    placed: placed.length,
    misplaced: placed.filter(({ expected, truth }) => !same(expected, truth)),
    takenAsClosed,
    closed: frames.data.hasPlaces ? closed.length : 0,
    known: closed.filter(({ at }) => takenAsClosed.some((point) => same(point, at))).length,
    sharers: frames.robots.filter((robot) => frames.plan(frame, robot) === plan).length - 1,
  };
}

/** Names only what this run has. Entries about beliefs get the class `of-belief`. */
function fillLegend(list, frames) {
  const { arrays, data: { colours, symbols } } = frames;
  const kinds = new Set(arrays.itemKinds);
  const entries = [
    [true, "robot", "disc", colours.robot],
    [arrays.speech.some(Boolean), "speaking", "disc", colours.speaker],
    [arrays.speech.some(Boolean) && frames.data.timelines.jamming.length, "jammed", "disc", JAMMED],
    [arrays.subjectPoints.length, "reported", "box", colours.speaker],
    [arrays.penalties.some(Boolean), "penalty", "box", PENALTY],
    [arrays.trackSteps.length, "driven", "line", colours.robot],
    [arrays.goals.some((value) => value !== NOWHERE), "goal", "ring", colours.goal],
    [arrays.planStarts.length, "blueprint", "line", colours.route],
    [arrays.wallSteps.length > 1, "new wall", "square", NEW_WALL],
    ...symbols.map(({ kind, label, shape, colour }) => [kinds.has(kind), label, shape, colour]),
    [true, "expected here", "ghost", colours.belief],
    [arrays.closedPoints.length + arrays.alonePoints.length, "believed closed", "box", colours.belief],
  ];
  for (const [, label, shape, colour] of entries.filter(([present]) => present)) {
    const entry = legendEntry(label, shape, colour, ["speaking", "goal"].includes(label) ? 9 : 13, label === "speaking");
    entry.classList.toggle("of-belief", colour === colours.belief);
    list.append(entry);
  }
}
