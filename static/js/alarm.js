// Sounds while the banner shows an alarm. Browsers allow sound only after a click or a key.
import "./live.js";

const button = document.getElementById("alarm-sound");
const mayPlay = () => navigator.userActivation?.hasBeenActive ?? true;
let context;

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
}

function beep() {
  const tone = new OscillatorNode(context, { type: "square", frequency: 880 });
  tone.frequency.setValueAtTime(660, context.currentTime + 0.2);
  tone.connect(new GainNode(context, { gain: 0.15 })).connect(context.destination);
  tone.start();
  tone.stop(context.currentTime + 0.4);
}

setInterval(() => {
  const isListening = [...document.querySelectorAll("audio")].some((audio) => !audio.paused);
  const isRinging = document.querySelector("#banner[data-ringing]");
  if (isRinging && context?.state === "running" && !isListening) beep();
}, 1500);

for (const gesture of ["click", "keydown"]) document.addEventListener(gesture, arm, { capture: true });
button.addEventListener("click", beep);
if (mayPlay()) arm();
