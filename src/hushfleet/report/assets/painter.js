// Shapes on a canvas. Positions and sizes are in the painter's units; line widths are in pixels.

const FONT = "system-ui, sans-serif";
const INK = "#1c2228";
const SOFT_INK = "#5a646e";

class Painter {
  /** Sizes the canvas to `width` by `height` units, each `scale` pixels long, and clears it. */
  constructor(canvas, width, height, scale = 1) {
    const density = window.devicePixelRatio;
    [this.width, this.height, this.scale] = [width * scale, height * scale, scale];
    canvas.width = Math.round(this.width * density);
    canvas.height = Math.round(this.height * density);
    canvas.style.width = `${this.width}px`;
    canvas.style.height = `${this.height}px`;
    this.pen = canvas.getContext("2d");
    this.pen.scale(density, density);
    this.pen.lineJoin = "round";
  }

  clear() {
    this.pen.clearRect(0, 0, this.width, this.height);
  }

  faded(opacity, draw) {
    this.pen.globalAlpha = opacity;
    draw();
    this.pen.globalAlpha = 1;
  }

  box([x, y], width, height, colour) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x * this.scale, y * this.scale, width * this.scale, height * this.scale);
  }

  trace(points) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x * this.scale, y * this.scale);
  }

  line(points, colour, width = 1, dashes = []) {
    this.trace(points);
    this.stroke(colour, width, dashes);
  }

  polygon(points, colour) {
    this.trace(points);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  stroke(colour, width, dashes = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.stroke();
  }

  mark([x, y], size, shape, colour) {
    const radius = Math.max(size / 2, 1.5 / this.scale);
    const weight = Math.min(2.5, Math.max(1.2, (radius * this.scale) / 5));
    const corners = (reach) => [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([a, b]) => [x + a * reach, y + b * reach]);
    if (shape === "square" || shape === "cross") this.polygon(corners(radius), colour);
    if (shape === "cross") {
      const [a, b, c, d] = corners(radius / 2);
      for (const bar of [[a, c], [b, d]]) this.line(bar, "#fff", weight);
    } else if (shape === "frame" || shape === "box") {
      this.trace(corners(radius));
      this.pen.closePath();
      this.stroke(colour, shape === "box" ? 3 : 1);
    } else if (shape === "diamond") {
      this.polygon([[x - radius, y], [x, y - radius], [x + radius, y], [x, y + radius]], colour);
      this.pen.closePath();
      this.stroke(INK, 0.6); // or a yellow one would vanish on white
    } else if (shape !== "square") {
      this.pen.beginPath();
      this.pen.arc(x * this.scale, y * this.scale, radius * this.scale, 0, 2 * Math.PI);
      this.pen.fillStyle = colour;
      if (shape === "disc") this.pen.fill();
      else this.stroke(colour, weight, shape === "ghost" ? [4, 2] : []);
    }
  }

  /** Returns the width of the text in pixels. */
  text([x, y], words, { colour = INK, size = 12, align = "left", weight = 400 } = {}) {
    const font = `${weight} ${size}px ${FONT}`;
    Object.assign(this.pen, { font, fillStyle: colour, textAlign: align, textBaseline: "middle" });
    this.pen.fillText(words, x * this.scale, y * this.scale);
    return this.pen.measureText(words).width;
  }

  /** Small dark text with a pale rim, which reads on any ground. */
  label([x, y], words) {
    Object.assign(this.pen, { font: `600 10px ${FONT}`, fillStyle: INK, strokeStyle: "#fff", lineWidth: 2.5 });
    Object.assign(this.pen, { textAlign: "left", textBaseline: "alphabetic" });
    this.pen.setLineDash([]);
    for (const draw of ["strokeText", "fillText"]) this.pen[draw](words, x * this.scale, Math.max(9, y * this.scale));
  }

  /** A label beside something `size` across, kept on the canvas. */
  bubble([x, y], size, words, colour) {
    this.pen.font = `600 12px ${FONT}`;
    const [width, height] = [this.pen.measureText(words).width + 12, 20].map((pixels) => pixels / this.scale);
    const left = Math.max(0, Math.min(x - width / 2, this.width / this.scale - width));
    const top = y - size / 2 - height > 0 ? y - size / 2 - height : y + size / 2;
    this.box([left, top], width, height, colour);
    this.text([left + width / 2, top + height / 2], words, { colour: "#fff", align: "center", weight: 600 });
  }
}
