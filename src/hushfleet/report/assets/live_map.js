// The station's map: places, closed areas, and each robot where it is predicted and where it was reported.

const CLOSED_AREA = "#f3cf80";
const PICKED = "#a33a75";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMED_CELL = 28; // pixels, so that a finger can tell cells apart
const NUMBERED_ROBOT = 19; // pixels; in a small fleet, robots are drawn large enough to show their numbers
const MOST_ENLARGED = 40;

class LiveMap extends MapView {
  constructor(canvas, site) {
    const { map } = site;
    super(canvas, map, map.lanes, site.robots.length, 0);
    this.places = Object.entries(site.places);
    this.vertexNamed = new Map([...map.names.map((name, vertex) => [name, vertex]), ...this.places]);
    this.pointer = -1;
    if (map.walls) {
      const bits = bytesOf(map.walls.bits);
      this.walls = wallPicture(map.walls.shape, (cell) => bitOf(bits, cell) && this.colours.wall);
    }
  }

  fit(mostHeight, isZoomed) {
    this.mostHeight = mostHeight;
    this.resize();
    const { viewport: { width, height }, cell } = this.data;
    const scale = Math.min(Math.max(2 * this.painter.scale, ZOOMED_CELL / cell), 2000 / Math.max(width, height));
    if (isZoomed) this.painter = new Painter(this.canvas, width, height, Math.max(scale, this.painter.scale));
    const pixels = this.robots > MOST_ENLARGED ? 0 : Math.min(NUMBERED_ROBOT, this.painter.width / 26);
    this.size = Math.max(this.data.viewport.robotSize, pixels / this.painter.scale);
    this.canvas.parentElement.style.maxHeight = `${mostHeight + 8}px`;
  }

  /** `picks` are the places of the order, or the corners of the area, that is being written. */
  draw(state, chosen, picks, isArea) {
    const { painter, size, data: { points, cell, obstacle } } = this;
    const picked = picks.map((name) => this.vertexNamed.get(name.toLowerCase()) ?? this.vertexNamed.get(name));
    const robots = Object.values(state.robots);
    painter.clear();
    for (const vertex of state.areas.flatMap((area) => area.vertices)) painter.mark(points[vertex], cell, "square", CLOSED_AREA);
    for (const vertex of isArea ? this.between(picked) : []) painter.mark(points[vertex], cell, "frame", PICKED);
    this.drawFloor(this.walls);
    this.drawPlaces();
    for (const vertex of state.blocked) painter.mark(points[vertex], cell, obstacle.shape, obstacle.colour);
    robots.forEach(({ route, goal }, robot) => {
      this.drawRoute(route.map((vertex) => points[vertex]), goal && points[goal.vertex], robot === chosen);
    });
    robots.forEach((each, robot) => this.drawPredicted(each, robot, robot === chosen));
    robots.forEach((each, robot) => this.drawReported(each, robot === chosen));
    this.drawNames();
    picked.forEach((vertex, index) => vertex >= 0 && painter.bubble(points[vertex], size, `${index + 1}`, PICKED));
    if (this.pointer >= 0) painter.mark(points[this.pointer], cell + 4 / painter.scale, "box", PICKED);
  }

  drawPlaces() {
    const { painter, data: { points, cell, parking, charging } } = this;
    for (const [, vertex] of this.places) painter.mark(points[vertex], 0.9 * cell, "frame", SOFT_INK);
    for (const vertex of parking) painter.mark(points[vertex], 0.9 * cell, "ghost", SOFT_INK);
    for (const vertex of charging) painter.mark(points[vertex], 0.9 * cell, "box", this.colours.goal);
  }

  /** Those that fit without covering another. */
  drawNames() {
    const { painter, data: { points, cell } } = this;
    const taken = [];
    for (const [name, vertex] of this.places) {
      const [x, y] = points[vertex].map((value) => value * painter.scale);
      const words = name.length > 18 ? `${name.slice(0, 17)}…` : name;
      const [half, away] = [painter.text([-1e4, 0], words, { weight: 600 }) / 2 + 2, (cell * painter.scale) / 2 + 8];
      const at = [Math.max(half, Math.min(x, painter.width - half)), y + away + 6 > painter.height ? y - away : y + away];
      if (taken.some((other) => Math.abs(other.at[0] - at[0]) < other.half + half && Math.abs(other.at[1] - at[1]) < 13)) continue;
      taken.push({ at, half });
      painter.text(at.map((value) => value / painter.scale), words, { align: "center", weight: 600 });
    }
  }

  drawPredicted({ predicted, armed, stopped }, robot, isChosen) {
    const colour = armed && !stopped ? undefined : SOFT_INK;
    if (predicted) this.drawRobot(this.data.points[predicted.vertex], robot, isChosen, { colour, predicted: true });
  }

  drawReported({ predicted, reported }, isChosen) {
    if (!reported) return;
    const { painter, size, data: { points } } = this;
    const [x, y] = points[reported.vertex];
    if (isChosen && predicted) painter.line([[x, y], points[predicted.vertex]], this.colours.speaker, 2, [4, 2]);
    // Off centre, so that it does not hide the number of a robot on the same place.
    const at = [x + 0.45 * size, y - 0.45 * size];
    painter.mark(at, Math.max((isChosen ? 0.8 : 0.45) * size, (isChosen ? 12 : 5) / painter.scale), "diamond", this.colours.speaker);
  }

  between(corners) {
    if (corners.length !== 2 || corners.includes(undefined)) return [];
    const { metres } = this.data;
    const [a, b] = corners.map((vertex) => metres[vertex]);
    const isInside = (point) => point.every((value, axis) => (value - a[axis]) * (value - b[axis]) <= 0);
    return range(0, metres.length).filter((vertex) => isInside(metres[vertex]));
  }

  /** A named place is easier to hit than the cells around it. */
  vertexAt(pixel, slack) {
    const { points, cell } = this.data;
    const named = this.nearest(this.places.map(([, vertex]) => points[vertex]), pixel, 0, slack);
    return named >= 0 ? this.places[named][1] : this.nearest(points, pixel, cell, 16);
  }

  /** To the nearest vertex that lies in a direction, so that it crosses walls. */
  movePointer([dx, dy]) {
    const { points } = this.data;
    const from = points[Math.max(this.pointer, 0)];
    let [best, least] = [Math.max(this.pointer, 0), this.pointer < 0 ? 0 : Infinity];
    points.forEach(([x, y], vertex) => {
      const [along, aside] = [(x - from[0]) * dx + (y - from[1]) * dy, Math.abs((x - from[0]) * dy - (y - from[1]) * dx)];
      if (along > 1e-3 && along + 4 * aside < least) [best, least] = [vertex, along + 4 * aside];
    });
    this.pointer = best;
    const frame = this.canvas.parentElement;
    const [x, y] = points[best].map((value) => value * this.painter.scale);
    frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
  }

  legend() {
    const { colours, data: { obstacle, parking, charging } } = this;
    return [
      [true, "robot, predicted", "ring", colours.robot],
      [true, "last reported", "diamond", colours.speaker],
      [true, "route", "line", colours.route],
      [true, "next stop", "ring", colours.goal, 9],
      [this.places.length, "place", "frame", SOFT_INK],
      [parking.length, "parking", "ghost", SOFT_INK],
      [charging.length, "charging", "box", colours.goal],
      [true, "closed area", "square", CLOSED_AREA],
      [true, "found blocked", obstacle.shape, obstacle.colour],
    ].filter(([present]) => present).map(([, ...entry]) => legendEntry(...entry));
  }
}
