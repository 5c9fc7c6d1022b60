// Keeps each camera's canvas showing its latest picture, with the boxes that were found in it.
import { clockIn } from "./clock.js";

const EVERY_MS = 1000;
const STALE_S = 15;
const BOX = "#5adcff";
const loading = new WeakSet();

async function refresh(canvas) {
  if (loading.has(canvas) || (canvas.dataset.shown && !("live" in canvas.dataset))) return;
  loading.add(canvas);
  try {
    const response = await fetch(canvas.dataset.picture, { signal: AbortSignal.timeout(5000) });
    const seen = JSON.parse(response.headers.get("Seen"));
    paint(canvas, await createImageBitmap(await response.blob()), seen);
    canvas.classList.toggle("stale", "live" in canvas.dataset && seen.age_s > STALE_S);
    canvas.dataset.shown = seen.boxes.length;
  } catch {
    canvas.classList.add("stale"); // an old picture must not pass for a live one
  }
  loading.delete(canvas);
}

function paint(canvas, picture, { boxes, taken_ts }) {
  const width = (canvas.width = 960);
  const height = (canvas.height = Math.round((width * picture.height) / picture.width));
  const pen = canvas.getContext("2d");
  const unit = width / (canvas.clientWidth || width);
  pen.drawImage(picture, 0, 0, width, height);
  picture.close();
  Object.assign(pen, { strokeStyle: BOX, lineWidth: 1.5 * unit, font: `${11 * unit}px system-ui`, textBaseline: "bottom" });
  const tag = (text, x, y, paper, ink) => {
    pen.fillStyle = paper;
    pen.fillRect(x, y - 14 * unit, pen.measureText(text).width + 6 * unit, 14 * unit);
    pen.fillStyle = ink;
    pen.fillText(text, x + 3 * unit, y - unit);
  };
  for (const { label, box: [x1, y1, x2, y2] } of document.getElementById("editor") ? [] : boxes) {
    pen.strokeRect(x1 * width, y1 * height, (x2 - x1) * width, (y2 - y1) * height);
    if (unit < 1.6 || ["bucket", "breaker", "crouching", "earth_rod"].includes(label)) {
      tag(label.replaceAll("_", " "), x1 * width, Math.max(y1 * height, 14 * unit), BOX, "#000");
    }
  }
  if (taken_ts) tag(clockIn(canvas.dataset.zone).iso(taken_ts).slice(0, 19).replace("T", " "), 0, height, "#000b", "#fff");
}

function refreshAll() {
  if (!document.hidden) document.querySelectorAll("canvas[data-picture]").forEach(refresh);
}

setInterval(refreshAll, EVERY_MS);
document.addEventListener("visibilitychange", refreshAll);
document.body.addEventListener("htmx:afterSwap", () => document.querySelectorAll("canvas[data-picture]:not([data-shown])").forEach(refresh));
refreshAll();
