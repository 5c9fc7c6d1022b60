// The project's socket. Each event becomes a `live:<kind>` event on the body, for htmx and widgets.

const KINDS = ["alert", "camera", "crews", "delivery", "inspection", "job", "permit", "recording", "scan", "sensor", "spans", "teaching"];
const SILENCE_MS = 15000; // the server sends a pulse every 5 s
const GATHER_MS = 500;
const SETTLE_MS = 100;
const TICK_MS = 10000;

const indicator = document.getElementById("connection");
const gathering = new Map();
const missed = new Set();
let after = indicator.dataset.after;
let waitMs = 500;
let current;
let refreshing = 0;

/** At once, then at most twice a second however many more arrive. */
function announce(kind) {
  if (gathering.has(kind)) return gathering.set(kind, true);
  gathering.set(kind, false);
  if (refreshing) missed.add(kind);
  document.body.dispatchEvent(new Event(`live:${kind}`));
  setTimeout(() => {
    const isOwed = gathering.get(kind);
    gathering.delete(kind);
    if (isOwed) announce(kind);
  }, GATHER_MS);
}

// A part that is fetching itself is about to be replaced, and what it hears meanwhile goes with it.
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  refreshing += 1;
  const settled = () => (refreshing -= 1) || [...missed].filter((kind) => missed.delete(kind)).forEach(announce);
  detail.xhr.addEventListener("loadend", () => setTimeout(settled, SETTLE_MS));
});

function show(state, text) {
  indicator.dataset.state = state;
  indicator.textContent = text;
}

/** So that "Who would hear it?" can tell a browser that would sound from one that would not. */
export function sayIfArmed() {
  const armed = document.getElementById("alarm-sound").dataset.state === "up";
  if (current?.readyState === WebSocket.OPEN) current.send(JSON.stringify({ armed }));
}

function connect() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}${indicator.dataset.socket}?after=${after}&all=1`);
  let watchdog;
  const drop = (event) => {
    clearTimeout(watchdog);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    if (event?.code === 4403) return location.reload();
    show("down", "Not connected");
    setTimeout(connect, waitMs * (1 + Math.random()));
    waitMs = Math.min(2 * waitMs, 3000);
  };
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(drop, SILENCE_MS);
  };
  socket.onclose = drop;
  socket.onopen = () => {
    // A refresh that was under way when the line dropped is lost, and no event would repeat it.
    if (indicator.dataset.state === "down") KINDS.forEach(announce);
    waitMs = 500;
    show("up", "Live");
    current = socket;
    sayIfArmed();
  };
  socket.onmessage = ({ data }) => {
    expectMore();
    const { kind, number } = JSON.parse(data);
    after = number ?? after;
    if (kind !== "pulse") (kind === "reset" ? KINDS : [kind]).forEach(announce);
  };
  expectMore();
}

// A microphone that falls silent sends no event.
setInterval(() => indicator.dataset.state === "up" && announce("tick"), TICK_MS);
addEventListener("DOMContentLoaded", connect);
