// A floor from above, with robots and their routes. The replay and the station's live page both draw with it.

const PIXELS_FOR_A_NUMBER = 900; // of the picture; with less, numbers beside small robots would hide it

class MapView {
  /** `data` has the `viewport` and the `colours`. Points are [x, y] in metres from the top left. */
  constructor(canvas, data, lanes, robots, mostHeight) {
    Object.assign(this, { canvas, data, lanes, robots, mostHeight, colours: data.colours, size: data.viewport.robotSize });
    this.resize();
  }

  resize() {
    const { width, height } = this.data.viewport;
    const scale = Math.min(innerWidthOf(this.canvas.parentElement) / width, this.mostHeight / height);
    this.painter = new Painter(this.canvas, width, height, scale);
  }

  drawFloor(walls) {
    const { painter } = this;
    if (walls) {
      painter.pen.imageSmoothingEnabled = false;
      painter.pen.drawImage(walls, 0, 0, painter.width, painter.height);
    }
    for (const lane of this.lanes) painter.line(lane, this.colours.wall, walls ? 0.5 : 3);
    for (const [place] of this.lanes) painter.mark(place, this.size / 3, "disc", this.colours.wall);
  }

  drawRoute(route, goal, isChosen) {
    this.painter.line(route, isChosen ? INK : this.colours.route, isChosen ? 3 : 1.5);
    if (goal) this.painter.mark(goal, this.size * (isChosen ? 1 : 0.55), "ring", isChosen ? INK : this.colours.goal);
  }

  /** One that is only `predicted` is hollow. */
  drawRobot(at, number, isChosen, { colour = isChosen ? INK : this.colours.robot, heading = null, predicted = false }) {
    const { painter, size } = this;
    if (heading !== null) {
      const out = (turn, reach) => [at[0] + reach * Math.cos(heading + turn), at[1] - reach * Math.sin(heading + turn)];
      painter.polygon([out(-0.8, size / 2), out(0, 0.75 * size), out(0.8, size / 2)], colour);
    }
    painter.mark(at, size, "disc", predicted ? "#fff" : colour);
    if (predicted) painter.mark(at, size, "ring", colour);
    if (isChosen) painter.mark(at, size + 8 / painter.scale, "ring", INK);
    const pixels = size * painter.scale;
    const style = { colour: predicted ? colour : "#fff", align: "center", size: Math.min(0.6 * pixels, 18) };
    const hasRoom = this.robots * PIXELS_FOR_A_NUMBER < painter.width * painter.height;
    if (pixels >= 16) painter.text(at, number, style);
    else if (isChosen || hasRoom) painter.label([at[0] + size / 2, at[1] - size / 2], number);
  }

  /** The index of the point nearest to a pixel of the canvas, or -1 if none is within so many metres or pixels. */
  nearest(points, pixel, metres, pixels) {
    const point = pixel.map((value) => value / this.painter.scale);
    let [best, least] = [-1, Math.max(metres, pixels / this.painter.scale)];
    points.forEach((each, index) => {
      if (each && distance(each, point) < least) [best, least] = [index, distance(each, point)];
    });
    return best;
  }
}

/** A pixel for each cell. `colourOf` gives nothing for a free one. */
function wallPicture([rows, columns], colourOf) {
  const picture = new OffscreenCanvas(columns, rows);
  const pen = picture.getContext("2d");
  for (let cell = 0; cell < rows * columns; cell++) {
    const colour = colourOf(cell);
    if (!colour) continue;
    pen.fillStyle = colour;
    pen.fillRect(cell % columns, Math.floor(cell / columns), 1, 1);
  }
  return picture;
}

function innerWidthOf(element) {
  const { paddingLeft, paddingRight } = getComputedStyle(element);
  return element.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
}

function legendEntry(label, shape, colour, size = 13, isRinged = false) {
  const [entry, icon] = [document.createElement("li"), document.createElement("canvas")];
  const painter = new Painter(icon, 18, 18);
  if (isRinged) painter.mark([9, 9], 16, "ring", colour);
  if (shape === "line") painter.line([[1, 9], [17, 9]], colour, 2);
  else painter.mark([9, 9], size, shape, colour);
  entry.append(icon, label);
  return entry;
}
