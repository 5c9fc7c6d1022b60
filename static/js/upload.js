// Sends files in chunks. It waits out a dropped connection, and goes on after a reload.
import { Refusal, call, persist } from "./api.js";
import { tar } from "./tar.js";

const form = document.getElementById("upload-form");
const { uploads, recordings, then } = form.dataset;
const files = document.getElementById("upload-files");
const folder = document.getElementById("upload-folder"); // where loose files are parts of one thing
const CHUNK_TIMEOUT_MS = 300000;
let queue = Promise.resolve();
let unfinished = 0;

/** The upload that this browser began for the same file and place, or else a new one. */
async function open(key, fields) {
  const id = localStorage.getItem(key);
  const earlier = id && (await call("GET", `${uploads}${id}/`).catch(unlessRefused));
  const isSame = earlier && earlier.name === fields.name && earlier.size === fields.size;
  const upload = isSame ? earlier : await call("POST", uploads, { json: fields });
  localStorage.setItem(key, upload.id);
  return upload;
}

function unlessRefused(error) {
  if (!(error instanceof Refusal)) throw error;
}

async function sendChunk(upload, body, signal) {
  try {
    return await call("PATCH", `${uploads}${upload.id}/`, {
      body,
      headers: { "Upload-Offset": upload.offset },
      signal: AbortSignal.any([signal, AbortSignal.timeout(CHUNK_TIMEOUT_MS)]),
    });
  } catch (error) {
    if (error.status === 409) return error.body; // the chunk had arrived; its answer had not
    throw error;
  }
}

async function send(file, place, row, signal) {
  const key = ["upload", uploads, file.name, file.size, file.lastModified, place.wearer ?? place.camera ?? place.area, place.sense, place.label, place.group].join("|");
  const say = (text) => (row.querySelector("small").textContent = text);
  const patiently = (attempt) => persist(attempt, () => say("No connection. It will go on by itself."), signal);
  let upload;
  try {
    signal.throwIfAborted();
    upload = await patiently(() => open(key, { name: file.name, size: file.size, ...place }));
    while (upload.offset < file.size) {
      say(`Uploading: ${(upload.offset / 1e6).toFixed(0)} of ${Math.ceil(file.size / 1e6)} MB`);
      row.querySelector("progress").value = upload.offset / file.size;
      const chunk = await file.slice(upload.offset, upload.offset + upload.chunk_size).arrayBuffer();
      upload = await patiently(() => sendChunk(upload, chunk, signal));
    }
    // A resumed upload holds the start that it was begun with.
    if (place.start) await patiently(() => call("PATCH", `${recordings}${upload.recording}/`, { json: { start: place.start } }));
    if (then) await patiently(() => call("POST", then, { json: { recordings: [upload.recording] } }));
    localStorage.removeItem(key);
    row.remove();
    document.body.dispatchEvent(new Event("uploaded"));
  } catch (error) {
    if (signal.aborted && upload) call("DELETE", `${uploads}${upload.id}/`).catch(() => {});
    say(`Not uploaded. ${error.message}`);
    row.querySelector("small").className = "problem";
    row.querySelector("progress").remove();
    row.querySelector("button").textContent = "Dismiss";
  }
  unfinished -= 1;
}

function enqueue(file, place) {
  const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
  const stop = new AbortController();
  row.querySelector("strong").textContent = file.name;
  row.querySelector("small").textContent = "Waiting";
  row.querySelector("button").onclick = () => {
    stop.abort();
    row.remove();
  };
  document.getElementById("uploads").append(row);
  unfinished += 1;
  queue = queue.then(() => send(file, place, row, stop.signal));
}

/** An archive or a cloud stands alone. Photos, depth and tables that are chosen together are one scan. */
function chosen() {
  if (!folder) return [...files.files];
  const standsAlone = (file) => form.dataset.bundles === "apart" || /\.(zip|tar|ply|pcd|las|laz|e57)$/i.test(file.name);
  const [loose, inside] = [[...files.files].filter((file) => !standsAlone(file)), [...folder.files]];
  return [
    ...[...files.files].filter(standsAlone),
    ...(loose.length > 1 ? [tar(loose, `${loose[0].name} and ${loose.length - 1} more`)] : loose),
    ...(inside.length ? [tar(inside, inside[0].webkitRelativePath.split("/")[0])] : []),
  ];
}

// One start time cannot be right for several files.
const start = form.elements.start ?? {};
form.addEventListener("change", () => (start.disabled = chosen().length > 1));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  const place = { area: Number(fields.get("area")) || null, camera: Number(form.dataset.camera) || null, start: fields.get("start") || null, wearer: Number(fields.get("wearer")) || undefined };
  for (const { name, value } of form.querySelectorAll("[data-sent]")) place[name] = value;
  if (!chosen().length) return files.click();
  for (const file of chosen()) enqueue(file, place);
  files.value = (folder ?? files).value = start.value = "";
  start.disabled = false;
  form.closest("dialog").close();
});

addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
