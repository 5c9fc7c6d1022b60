// Makes this browser a site microphone: it posts a WAV file every few seconds.
import { call, persist } from "./api.js";

const CHUNK_S = 3;
const MOST_WAITING = 400; // 20 minutes, kept while the portal cannot be reached
const MOST_DRIFT_S = 1;

const link = new URLSearchParams(location.hash.slice(1));
const [toggle, state, level] = ["toggle", "state", "level"].map((id) => document.getElementById(id));
const waiting = [];
let stop = null;
let isSending = false;

function say(text, tone = "") {
  state.textContent = text;
  state.className = `note ${tone}`;
}

function wav(blocks, rate) {
  const pcm = blocks.map((block) => Int16Array.from(block, (x) => 32767 * Math.max(-1, Math.min(1, x))));
  const size = pcm.reduce((sum, block) => sum + block.byteLength, 0);
  const words = (...values) => Uint32Array.from(values);
  const monoPcm16 = words(16, 0x10001, rate, 2 * rate, 0x100002);
  return new Blob(["RIFF", words(36 + size), "WAVEfmt ", monoPcm16, "data", words(size), ...pcm]);
}

async function sendWaiting() {
  if (isSending) return;
  isSending = true;
  try {
    while (waiting.length) {
      const { start, body } = waiting.shift();
      const post = () =>
        call("POST", `${link.get("to")}?start=${start.toFixed(3)}&sent=${Date.now() / 1000}`, {
          body,
          token: link.get("token"),
          signal: AbortSignal.timeout(30000),
        });
      await persist(post, () => say(`No connection. Keeping ${(waiting.length + 1) * CHUNK_S} s to send later.`, "error"));
      say(stop ? "Listening, and sending to the portal." : "Not listening.", stop ? "success" : "");
    }
  } catch (refusal) {
    stop?.();
    waiting.length = 0;
    say([401, 404].includes(refusal.status) ? "This link no longer works. Ask a manager for a new one." : refusal.message, "error");
  }
  isSending = false;
}

/** Gathers blocks into chunks. Times come from counting samples, so that chunks meet exactly. */
function chunker(rate) {
  let blocks = [];
  let start = 0;
  let heldS = 0;
  const flush = () => {
    if (heldS >= 0.2) waiting.push({ start, body: wav(blocks, rate) });
    if (waiting.length > MOST_WAITING) waiting.shift();
    [blocks, start, heldS] = [[], start + heldS, 0];
    sendWaiting();
  };
  const add = (block) => {
    const blockStart = Date.now() / 1000 - block.length / rate;
    if (Math.abs(blockStart - start - heldS) > MOST_DRIFT_S) {
      flush(); // the phone has slept, or this is the first block
      start = blockStart;
    }
    blocks.push(block);
    heldS += block.length / rate;
    level.value = Math.max(0, 60 + 20 * Math.log10(Math.max(1e-6, ...block)));
    if (heldS >= CHUNK_S) flush();
  };
  return { add, flush };
}

async function listen() {
  const context = new AudioContext();
  // A phone's speech processing would remove the very sounds that matter here.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  await context.audioWorklet.addModule(toggle.dataset.worklet);
  const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  const { add, flush } = chunker(context.sampleRate);
  capture.port.onmessage = ({ data }) => add(data);
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
  stream.getTracks()[0].onended = () => {
    stop?.();
    say("The microphone was taken away. Start again.", "error");
  };
  stop = () => {
    stop = capture.port.onmessage = null;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    flush();
    toggle.textContent = "Start listening";
    level.value = 0;
    say("Not listening.");
  };
  toggle.textContent = "Stop";
  say("Listening.");
  keepAwake();
}

function keepAwake() {
  if (stop && !document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}

toggle.addEventListener("click", async () => {
  if (stop) return stop();
  toggle.disabled = true;
  await listen().catch((error) => say(`The microphone cannot be used: ${error.message}. Allow it in the browser's settings.`, "error"));
  toggle.disabled = false;
});
document.addEventListener("visibilitychange", keepAwake);

if (/^\/api\/v1\/[\w/-]+\/chunks\/$/.test(link.get("to"))) {
  document.getElementById("name").textContent = link.get("name");
} else {
  toggle.disabled = true;
  say("Open this page from a microphone on a project's Live page.", "error");
}
