// Ties the controls to the views. Users' text only ever reaches the page through textContent.

const frames = await Frames.unpack(JSON.parse(element("data").textContent));
const timelines = new Timelines(element("timelines"), frames);
const world = element("world") && new WorldView(element("world"), frames, 440);
const surprise = element("surprise") && new WorldView(element("surprise"), frames, 380);
let time = 0; // in frames
let animation = null;

function draw() {
  const [frame, chosen] = [Math.floor(time), Number(element("robot").value)];
  const [first, last] = timelines.binAt(frames.steps[frame]).map(format);
  const invitation = element("robot").hidden ? "" : "Click a robot to see what it believes.";
  world?.draw(time, chosen);
  timelines.draw(frames.steps[frame]);
  element("scrub").value = frame;
  element("step").textContent = stepLine(frames, time);
  element("bin").textContent = `The figures at the right are for ${first === last ? "step" : `steps ${first} to`} ${last}.`;
  element("totals").textContent = totalsLine(frames, frame);
  if (element("penalties")) element("penalties").textContent = penaltyLine(frames, frame);
  element("radio").textContent = radioLine(frames, frame);
  const isHeard = !frames.isJammed(frame) && frames.robots.some((robot) => frames.says(frame, robot));
  element("radio").classList.toggle("speaking", isHeard);
  element("belief").textContent = chosen < 0 ? invitation : beliefLine(frames, frame, chosen);
  for (const entry of document.querySelectorAll(".of-belief")) entry.hidden = chosen < 0;
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  element("play").textContent = "Play";
}

function play() {
  let before = null;
  const tick = (now) => {
    const steps = ((now - (before ?? now)) / 1000) * Number(element("speed").value);
    before = now;
    time = Math.min(frames.last, time + steps / frames.data.replay.stride);
    if (time < frames.last) animation = requestAnimationFrame(tick);
    else pause();
    draw();
  };
  if (time >= frames.last) time = 0;
  element("play").textContent = "Pause";
  animation = requestAnimationFrame(tick);
}

function goTo(frame) {
  pause();
  time = frame;
  draw();
}

function layOut() {
  for (const view of [world, surprise, timelines]) view?.resize();
  if (surprise) element("most-surprise").textContent = format(surprise.drawSurprise());
  draw();
}

element("scrub").max = frames.last;
element("scrub").addEventListener("input", (event) => goTo(Number(event.target.value)));
element("robot").addEventListener("change", draw);
element("play").addEventListener("click", () => {
  if (animation === null) play();
  else goTo(Math.floor(time));
});
element("back").addEventListener("click", () => goTo(Math.max(0, Math.ceil(time) - 1)));
element("forward").addEventListener("click", () => goTo(Math.min(frames.last, Math.floor(time) + 1)));
// Only a mouse drags. A finger that moves is scrolling the page.
for (const kind of ["click", "pointermove"]) {
  element("timelines").addEventListener(kind, (event) => {
    const drags = event.pointerType === "mouse" && event.buttons;
    if (kind === "click" || drags) goTo(lastAtMost(frames.steps, timelines.stepAt(event.offsetX)));
  });
}
document.querySelector("main").addEventListener("click", ({ target }) => {
  if (!target.dataset.step) return;
  goTo(frames.timeOf(Number(target.dataset.step)));
  element("scrub").focus();
});
// The table is one stop for the Tab key, however long it is.
element("recoveries")?.addEventListener("keydown", (event) => {
  const row = event.target.closest("tr");
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button").focus();
});
element("recoveries")?.addEventListener("focusin", ({ target }) => {
  element("recoveries").querySelector("[tabindex='0']").tabIndex = -1;
  target.tabIndex = 0;
});
element("world")?.addEventListener("click", (event) => {
  if (element("robot").hidden) return;
  element("robot").value = world.robotAt(Math.floor(time), [event.offsetX, event.offsetY]);
  draw();
});
window.addEventListener("resize", layOut);

if (world) fillLegend(element("legend"), frames);
if (surprise) {
  const stops = range(0, 11).map((tenth) => heat(tenth / 10));
  element("ramp").style.background = `linear-gradient(to right, ${stops.join(", ")})`;
}
layOut();
document.body.dataset.ready = "true";
