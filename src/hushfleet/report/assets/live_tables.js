// The station's state in words. Users' text only ever reaches the page through textContent.

/** Leaves text that has not changed alone, so that it can be selected and is not read aloud again. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function show(id, text, isBad = false) {
  write(element(id), text);
  element(id).hidden = !text && element(id).matches(".banner");
  element(id).classList.toggle("bad", isBad);
}

function duration(seconds) {
  if (seconds < 100) return `${Math.floor(seconds)} s`;
  return seconds < 6000 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

const ago = (seconds) => (seconds === null ? "never" : `${duration(seconds)} ago`);
const listed = (names) => (names.length > 6 ? `${names.slice(0, 5).join(", ")} and ${names.length - 5} more` : names.join(", "));

/**
 * Rows are kept by their key, so that the focus stays, and a button never comes to stand for another row.
 * A cell is {text, note, label}, or {button, name, press}.
 */
function fillTable(id, rows) {
  const body = element(id).tBodies[0];
  const before = new Map([...body.rows].map((row) => [row.dataset.key, row]));
  const keys = new Set(rows.map(({ key }) => key));
  for (const [key, row] of before) if (!keys.has(key)) row.remove();
  let next = body.firstElementChild;
  for (const { key, kind = "", cells } of rows) {
    const row = before.get(key) ?? document.createElement("tr");
    if (row === next) next = next.nextElementSibling;
    else body.insertBefore(row, next);
    row.dataset.key = key;
    row.className = kind;
    cells.forEach((cell, column) => fillCell(row.cells[column] ?? row.insertCell(), cell));
  }
}

function fillCell(cell, { text = "", note = "", label, button, name, press }) {
  if (!cell.firstChild) cell.append(...(press ? ["button"] : ["span", "small"]).map((tag) => document.createElement(tag)));
  if (label) cell.dataset.label = label;
  write(cell.firstChild, press ? button : text);
  if (press) Object.assign(cell.firstChild, { hidden: !button, ariaLabel: name ?? null, onclick: press });
  else write(cell.lastChild, note);
}

function standing(robot, isUnconfirmed) {
  if (isUnconfirmed) return "stop not confirmed";
  if (robot.stopped) return "stopped";
  if (!robot.present) return "absent";
  if (!robot.armed) return "disarmed";
  return robot.activity || (robot.goal ? `going to ${robot.goal.place}` : robot.predicted ? "idle" : "armed");
}

function robotRows(state, chosen, canArm, { choose, command }) {
  return Object.entries(state.robots).map(([name, robot], index) => {
    const isUnconfirmed = state.unconfirmed.includes(name);
    const [verb, button] = robot.armed ? ["disarm", "Disarm"] : ["arm", "Arm"];
    return {
      key: name,
      kind: `${index === chosen ? "chosen" : ""} ${robot.fault || isUnconfirmed ? "bad" : ""}`,
      cells: [
        { button: name, name: `Show ${name} on the map`, press: () => choose(index) },
        { text: standing(robot, isUnconfirmed), note: robot.fault },
        { label: "Predicted", text: robot.predicted?.place ?? "unknown" },
        { label: "Last reported", text: robot.reported?.place ?? "never", note: robot.reported ? ago(robot.reported_s_ago) : "" },
        { label: "Heard", text: ago(robot.heard_s_ago) },
        { button: canArm ? button : "", name: `${button} ${name}`, press: () => command(verb, name) },
      ],
    };
  });
}

const isOpen = (order) => order.finished_s === null;

/** A new order moves the rows under a finger, so cancelling takes a second press, on the `doubted` order. */
function orderRows(state, doubted, cancel) {
  return state.orders.toReversed().map((order) => ({
    key: `${order.id}`,
    kind: order.state === "failed" ? "bad" : isOpen(order) ? "" : "quiet",
    cells: [
      { text: `${order.id}`, note: order.priority ? `priority ${order.priority}` : "" },
      { text: order.stops.map((stop, index) => (index < order.served ? `${stop} ✓` : stop)).join(" → "), note: order.reason },
      { text: order.state, note: order.robot ?? "" },
      {
        button: !isOpen(order) ? "" : order.id === doubted ? `Cancel ${order.id}?` : "Cancel",
        name: `${order.id === doubted ? "Really cancel" : "Cancel"} order ${order.id}`,
        press: () => cancel(order.id),
      },
    ],
  }));
}

function areaRows(state, reopen) {
  return state.areas.map((area) => ({
    key: `${area.id}`,
    cells: [
      { text: `${area.id}` },
      { text: area.corners.join(" to "), note: plural(area.vertices.length, "place") },
      { text: area.sent ? "closed" : "not yet in the robots' plan" },
      { button: "Reopen", name: `Reopen area ${area.id}`, press: () => reopen(area.id) },
    ],
  }));
}

function commandLine({ verb, done, failed, waiting }) {
  const byReason = Map.groupBy(Object.keys(failed), (name) => failed[name]);
  const parts = [...byReason].map(([why, names]) => `${listed(names)}: ${why}`);
  if (waiting.length) parts.unshift(`waiting for ${listed(waiting)}`);
  if (done.length) parts.unshift(`${plural(done.length, "robot")} confirmed`);
  return `Last command, ${verb}: ${parts.join("; ")}.`;
}

function stopLine(state, canArm) {
  if (!state.emergency_stop) return "";
  const robots = state.unconfirmed.length ? `NOT confirmed by ${listed(state.unconfirmed)}` : "All robots have stopped";
  return `Emergency stop. ${robots}. To go on, release it under Robots${canArm ? ", then arm" : ""}.`;
}

function showFigures(state) {
  const { radio, counts } = state;
  const robots = Object.entries(state.robots);
  const atWork = robots.filter(([, robot]) => robot.present && robot.armed && !robot.stopped);
  const ended = ["failed", "cancelled"].filter((kind) => counts[kind]).map((kind) => `${format(counts[kind])} ${kind}`);
  const use = [`radio · ${plural(radio.messages, "message")}, ${plural(radio.bytes, "byte")} in all`];
  if (radio.dropped) use.push(`${format(radio.dropped)} dropped`);
  if (radio.duty_used !== null) use.push(`${Math.round(100 * radio.duty_used)}% of the duty limit`);
  show("at-work", `${atWork.length} of ${robots.length}`);
  show("open", format(state.orders.filter(isOpen).length));
  show("done", format(counts.done ?? 0));
  show("ended", ["orders done", ...ended].join(" · "));
  show("rate", `${format(radio.bytes_per_s)} B/s`);
  show("radio-use", use.join(" · "));

  const faults = [
    ...(state.link_fault ? [`The station's radio is down: ${state.link_fault}`] : []),
    ...state.faults,
    ...robots.filter(([, robot]) => robot.fault).map(([name, robot]) => `${name}: ${robot.fault}`),
  ].slice(0, 8);
  if (element("faults").textContent !== faults.join("")) {
    element("faults").replaceChildren(...faults.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  }
  element("faults").hidden = !faults.length;
}
