// The sentences under the replay, for one frame.

function stepLine(frames, time) {
  const frame = Math.floor(time);
  const { stepSeconds } = frames.data;
  const parts = [`step ${format(frames.steps[frame])}`];
  if (stepSeconds) parts.push(`${(frames.stepAt(time) * stepSeconds).toFixed(1)} s`);
  if (frames.arrays.episodes[frames.last]) parts.push(`episode ${format(frames.arrays.episodes[frame])}`);
  return parts.join(" · ");
}

function totalsLine(frames, frame) {
  const { utility, messages, bytes, collisions } = frames.arrays;
  const radio = [plural(messages[frame], "broadcast"), plural(bytes[frame], "byte")];
  if (Number.isNaN(utility[frame])) return `So far: ${radio.join(" · ")}`;
  const gained = `${format(utility[frame])} ${frames.data.utilityName}`;
  return `So far: ${[gained, plural(collisions[frame], "collision"), ...radio].join(" · ")}`;
}

/** For each robot of which `words` has some. */
const byRobot = (frames, words) =>
  frames.robots.filter(words).map((robot) => `${frames.data.robots[robot]}: ${words(robot)}`).join(" · ");

function radioLine(frames, frame) {
  const said = byRobot(frames, (robot) => frames.says(frame, robot));
  return frames.isJammed(frame) ? `Radio, jammed: ${said ? `nobody hears ${said}` : "silent"}` : `Radio: ${said || "silent"}`;
}

function penaltyLine(frames, frame) {
  const lost = byRobot(frames, (robot) => frames.penalty(frame, robot) && format(-frames.penalty(frame, robot)));
  return `Penalties: ${lost || "none"}`;
}

function beliefLine(frames, frame, chosen) {
  const [name, belief] = [frames.data.robots[chosen], beliefOf(frames, frame, chosen)];
  if (!belief) return `${name} holds no blueprint of the team now.`;
  const parts = belief.isAlone
    ? ["drives alone", "knows of teammates only by sight"]
    : [`places ${belief.placed - belief.misplaced.length} of ${frames.robots.length} robots rightly`];
  if (belief.closed) parts.push(`knows ${belief.known} of ${plural(belief.closed, "closed cell")}`);
  const mistaken = belief.takenAsClosed.length - belief.known;
  if (mistaken) parts.push(`takes ${plural(mistaken, "open cell")} as closed`);
  if (!belief.isAlone) parts.push(`shares its blueprint with ${plural(belief.sharers, "teammate")}`);
  return `${name} ${new Intl.ListFormat("en").format(parts)}.`;
}
