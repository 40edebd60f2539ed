// Ties the controls to the views. Users' text only ever reaches the page through textContent.

const frames = await Frames.unpack(JSON.parse(element("data").textContent));
const timelines = new Timelines(element("timelines"), frames);
const world = element("world") && new WorldView(element("world"), frames, 440);
const surprise = element("surprise") && new WorldView(element("surprise"), frames, 380);
let time = 0; // in frames
let animation = null;

function totalsLine(frame) {
  const { utility, messages, bytes, collisions } = frames.arrays;
  const radio = [plural(messages[frame], "broadcast"), plural(bytes[frame], "byte")];
  if (Number.isNaN(utility[frame])) return `So far: ${radio.join(" · ")}`;
  const gained = `${format(utility[frame])} ${frames.data.utilityName}`;
  return `So far: ${[gained, plural(collisions[frame], "collision"), ...radio].join(" · ")}`;
}

function beliefLine(frame, chosen) {
  if (chosen < 0) return world && frames.arrays.planStarts.length ? "Click a robot to see what it believes." : "";
  const [name, belief] = [frames.data.robots[chosen], beliefOf(frames, frame, chosen)];
  if (!belief) return `${name} holds no blueprint of the team now.`;
  const parts = [`places ${belief.placed - belief.misplaced.length} of ${frames.robots.length} robots rightly`];
  if (belief.closed) parts.push(`knows ${belief.known} of ${plural(belief.closed, "closed cell")}`);
  const mistaken = belief.takenAsClosed.length - belief.known;
  if (mistaken) parts.push(`takes ${plural(mistaken, "open cell")} as closed`);
  return `${name} ${parts.join(", ")}, and shares its blueprint with ${plural(belief.sharers, "teammate")}.`;
}

function draw() {
  const [frame, chosen] = [Math.floor(time), Number(element("robot").value)];
  const speakers = frames.robots.filter((robot) => frames.says(frame, robot));
  const heard = speakers.map((robot) => `${frames.data.robots[robot]}: ${frames.says(frame, robot)}`);
  world?.draw(time, chosen);
  timelines.draw(frames.steps[frame]);
  element("scrub").value = frame;
  element("step").textContent = `step ${format(frames.steps[frame])}`;
  element("totals").textContent = totalsLine(frame);
  element("radio").textContent = `Radio: ${heard.join(" · ") || "silent"}`;
  element("radio").classList.toggle("speaking", heard.length > 0);
  element("belief").textContent = beliefLine(frame, chosen);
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
for (const kind of ["pointerdown", "pointermove"]) {
  element("timelines").addEventListener(kind, (event) => {
    if (event.buttons) goTo(lastAtMost(frames.steps, timelines.stepAt(event.offsetX)));
  });
}
element("recoveries")?.addEventListener("click", ({ target }) => {
  if (!target.dataset.step) return;
  goTo(lastAtMost(frames.steps, Number(target.dataset.step)));
  element("play").scrollIntoView({ block: "nearest" });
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
