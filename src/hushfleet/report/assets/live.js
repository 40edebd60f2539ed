// Keeps the live page in touch with its station.

const POLL_MS = 400;
const ANSWER_MS = 4000;
const NO_ANSWER = "The station did not answer. It may have done it all the same, so look before you repeat it.";

let [site, state, map, form] = [null, null, null, null];
let [chosen, doubted, answeredAt, isLost, isStopping] = [-1, null, null, false, false];
let [asked, shown] = [0, 0]; // so that a slow answer never replaces a newer one

class Refusal extends Error {}

/** Storage is for one port and one tab, unlike a cookie, and no other site can make the browser send it. */
function keepToken(linkOrToken) {
  const token = linkOrToken.trim().match(/[\w-]*$/)[0];
  if (token) sessionStorage.token = token;
  history.replaceState(null, "", location.pathname);
}

async function ask(method, path, body) {
  let response, answer;
  try {
    const headers = { Authorization: `Bearer ${sessionStorage.token}` };
    const signal = AbortSignal.timeout(path === "site" ? 10 * ANSWER_MS : ANSWER_MS);
    response = await fetch(`api/${path}`, { method, headers, signal, body: body && JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw new Error(NO_ANSWER);
  }
  element("sign-in").hidden = response.status !== 401;
  if (response.status === 401) throw new Refusal("The station does not know this page's token.");
  if (!response.ok) throw new Refusal(`Refused: ${answer.error}`);
  return answer;
}

async function change(method, path, body) {
  const answer = await ask(method, path, body);
  refresh();
  return answer;
}

/** Says under a table's heading why a button failed. */
async function attempt(id, ...request) {
  show(id, "");
  await change(...request).catch((error) => show(id, error.message, true));
}

const command = (verb, robot = null) => attempt("command-answer", "POST", `fleet/${verb}`, { robot, wait: false });

/** It is repeated until the station has it. */
async function stop() {
  if (isStopping) return;
  isStopping = true;
  show("stopped", "Sending the stop…");
  while (isStopping) {
    try {
      await ask("POST", "fleet/stop", { wait: false });
      isStopping = false;
    } catch {
      show("stopped", "The stop has NOT reached the station. Still trying. Stop the robots another way.");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }
  shown = asked;
  refresh();
}

async function refresh() {
  const number = ++asked;
  try {
    site ??= await ask("GET", "site");
    const answer = await ask("GET", "state");
    if (number <= shown) return;
    if (answer.instance !== site.instance) return isStopping || location.reload();
    const isFirst = !state;
    [state, shown, answeredAt, isLost] = [answer, number, Date.now(), false];
    if (isFirst) setUp();
    draw();
  } catch (error) {
    if (!(error instanceof Refusal || error.message === NO_ANSWER)) throw error;
    isLost ||= number > shown;
  }
  showConnection();
}

function showConnection() {
  const silent = answeredAt ? (Date.now() - answeredAt) / 1000 : 0;
  const isStale = isLost || silent > ANSWER_MS / 1000;
  const since = answeredAt ? `Lost the station ${ago(silent)}. What you see is old` : "Not connected to the station";
  show("lost", isStale ? `${since}, and the stop button cannot reach the robots.` : "");
  document.body.classList.toggle("stale", isStale);
  if (!state && isStale) show("summary", "Not connected");
}

function setUp() {
  document.title = `${site.name} · Hushfleet`;
  show("name", site.name);
  element("live").hidden = false;
  element("map-card").hidden = !site.map;
  for (const verb of ["arm", "disarm"]) element(verb).hidden = !site.commands.includes(verb);
  for (const part of document.querySelectorAll(".of-orders")) part.hidden = !site.takes_orders;
  document.querySelector(".columns").classList.toggle("no-orders", !site.takes_orders);
  form = new WorkForm(site, (path, body) => change("POST", path, body), drawMap);
  if (site.map) setUpMap();
  form.setPicks([]);
  document.body.dataset.ready = "true";
}

function setUpMap() {
  const [canvas, zoom] = [element("world"), element("zoom")];
  map = new LiveMap(canvas, site);
  element("legend").append(...map.legend());
  const fit = () => {
    map.fit(Math.max(260, window.innerHeight - 300), zoom.ariaPressed === "true");
    drawMap();
  };
  const point = (vertex) => {
    map.pointer = vertex;
    show("pointed", site.map.names[vertex] ?? "");
    drawMap();
  };
  const pick = (vertex) => vertex >= 0 && site.takes_orders && form.pick(site.map.names[vertex]);
  const under = (event) => map.vertexAt([event.offsetX, event.offsetY], event.pointerType === "touch" ? 14 : 0);
  canvas.addEventListener("click", (event) => pick(under(event)));
  canvas.addEventListener("pointermove", (event) => event.pointerType === "mouse" && point(under(event)));
  for (const kind of ["pointerleave", "blur"]) canvas.addEventListener(kind, () => point(-1));
  canvas.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) map.movePointer(ARROWS[event.key]);
    else if (event.key === "Enter" || event.key === " ") pick(map.pointer);
    else return;
    event.preventDefault();
    point(map.pointer);
  });
  zoom.addEventListener("click", () => {
    zoom.ariaPressed = zoom.ariaPressed !== "true";
    fit();
  });
  window.addEventListener("resize", fit);
  fit();
}

function drawMap() {
  map?.draw(state, chosen, form.picks, form.isArea);
}

function choose(robot) {
  chosen = robot === chosen ? -1 : robot;
  draw();
  if (chosen >= 0) element("map-frame").scrollIntoView({ block: "nearest" });
}

function cancel(id) {
  if (id === doubted) attempt("orders-answer", "DELETE", `orders/${id}`);
  doubted = id === doubted ? null : id;
  draw();
}

function draw() {
  const canArm = site.commands.includes("arm");
  const last = state.last_command;
  show("summary", `${site.simulated ? "Simulation" : "Real robots"} · ${state.step === null ? "not started" : `step ${format(state.step)}`}`);
  if (!isStopping) show("stopped", stopLine(state, canArm));
  element("release").ariaDisabled = !state.emergency_stop;
  show("command", last ? commandLine(last) : "", Boolean(last && Object.keys(last.failed).length));
  showFigures(state);
  fillTable("robots", robotRows(state, chosen, canArm, { choose, command }));
  fillTable("orders", orderRows(state, doubted, cancel));
  fillTable("areas", areaRows(state, (id) => attempt("areas-answer", "DELETE", `areas/${id}`)));
  drawMap();
}

async function poll() {
  try {
    await refresh();
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

element("stop").addEventListener("click", stop);
for (const verb of ["arm", "disarm"]) element(verb).addEventListener("click", () => command(verb));
element("release").addEventListener("click", () => state.emergency_stop && command("release"));
element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(element("token").value);
  element("token").value = "";
});
window.addEventListener("hashchange", () => keepToken(location.hash));
new ResizeObserver(() => document.documentElement.style.setProperty("--top", `${element("top").offsetHeight + 8}px`)).observe(element("top"));
keepToken(location.hash);
setInterval(showConnection, 1000);
poll();
