// Sounds, and notifies the desktop, while the banner shows an alarm.
import { sayIfArmed } from "./live.js";

const button = document.getElementById("alarm-sound");
const heard = new Set();
const notified = new Map();
let context, siren;

/** Browsers allow sound only after a click or a key, unless they have come to trust the site. */
function mayPlay() {
  const probe = new Audio(); // unlike an AudioContext, it is refused without a warning
  probe.play().catch(() => {});
  return !probe.paused || context?.state === "running" || navigator.userActivation?.hasBeenActive;
}

function arm() {
  context ??= new AudioContext();
  context.onstatechange = show;
  context.resume().then(show);
}

function show() {
  const isArmed = context.state === "running";
  button.dataset.state = isArmed ? "up" : "down";
  button.textContent = isArmed ? "Sound on" : "Sound off";
  button.title = isArmed ? "Alarms will sound. Click to test." : "Click to let alarms sound.";
  sayIfArmed();
  if (isArmed && !siren) follow();
}

/** Two notes and a pause. It loops in the audio thread, since a hidden tab's timers are slowed. */
function sound(loop) {
  const rate = context.sampleRate;
  const buffer = new AudioBuffer({ length: 1.5 * rate, sampleRate: rate });
  const samples = buffer.getChannelData(0);
  for (let n = 0; n < 0.4 * rate; n++) {
    samples[n] = 0.2 * Math.sign(Math.sin((2 * Math.PI * (n < 0.2 * rate ? 880 : 660) * n) / rate));
  }
  const source = new AudioBufferSourceNode(context, { buffer, loop });
  source.connect(context.destination);
  source.start();
  return source;
}

function follow() {
  const ringing = [...document.querySelectorAll("#banner [data-alarm]")].map((each) => each.dataset);
  // It pauses for somebody who listens to the evidence, but a new alarm interrupts them.
  const players = [...document.querySelectorAll("audio")];
  if (ringing.some(({ alarm }) => !heard.has(alarm))) players.forEach((player) => player.pause());
  ringing.forEach(({ alarm }) => heard.add(alarm));
  const isListening = players.some((player) => !player.paused);
  if (ringing.length && !isListening && mayPlay()) {
    arm();
    siren ??= sound(true);
  } else {
    siren?.stop();
    siren = null;
  }
  notify(ringing);
}

function notify(ringing) {
  for (const [key, notification] of notified) {
    if (ringing.some(({ alarm }) => alarm === key)) continue;
    notification.close();
    notified.delete(key);
  }
  // A phone's browser has no desktop, and throws.
  if (window.Notification?.permission !== "granted" || navigator.userAgentData?.mobile) return;
  for (const { alarm, title, body, url } of ringing.filter(({ alarm }) => !notified.has(alarm))) {
    const notification = new Notification(title, { body, tag: alarm, requireInteraction: true });
    notification.onclick = () => (focus(), location.assign(url));
    notified.set(alarm, notification);
  }
}

for (const gesture of ["click", "keydown"]) document.addEventListener(gesture, arm, { capture: true });
for (const change of ["htmx:afterSwap", "play", "pause"]) document.addEventListener(change, follow, { capture: true });
addEventListener("pagehide", () => notify([]));
button.addEventListener("click", () => {
  sound(false);
  window.Notification?.requestPermission().then(follow);
});
if (mayPlay()) arm();
follow();
