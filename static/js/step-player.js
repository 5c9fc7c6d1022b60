// Plays a video, a photo or a keypoint table, with the worker's skeleton over it.
import { call } from "./api.js";

const PARENTS = [1, 1, 1, 2, 3, 1, 5, 6, 1, 8, 9, 1, 11, 12]; // of the body's joints
const POSED_PX = 960; // the longest side of the picture that skeletons are found in
const WINDOW_S = 30;
const NEAR_S = 0.4;

export function inWords(seconds) {
  const whole = new Date(Math.max(0, seconds) * 1000).toISOString();
  const hours = Math.floor(seconds / 3600);
  return hours ? `${hours}${whole.slice(13, 21)}` : whole.slice(14, 21).replace(/^0/, "");
}

export function stepPlayer(element, { url, onTime, onEnd, onFault }) {
  const [video, photo, canvas] = ["video", "img", "canvas"].map((tag) => element.querySelector(tag));
  const [play, seeker, clock, speed, bones] = ["play", "seek", "clock", "speed", "bones"].map((id) => document.getElementById(id));
  let recording;
  let windows = new Map();
  let timeS = 0;
  let isPlaying = false;
  let tickedAt;
  // Only the part that this inspection uses: the rest may show another wall.
  const firstS = () => recording.fromTs - recording.zeroTs;
  const lastS = () => recording.toTs - recording.zeroTs;

  function skeletonsFrom(fromS) {
    if (!windows.has(fromS)) {
      const mine = windows.set(fromS, null);
      call("GET", `${url}${recording.id}/skeletons/?from_s=${fromS}`).then((found) => mine.set(fromS, found) && show(), () => mine.delete(fromS));
    }
    return windows.get(fromS);
  }

  /** Between the two nearest, since skeletons are found less often than pictures are shown. */
  function jointsAt({ times_s: times, joints }) {
    const next = times.findIndex((each) => each > timeS);
    const [a, b] = next < 0 ? [times.length - 1, times.length - 1] : [Math.max(next - 1, 0), next];
    const share = a === b ? 0 : (timeS - times[a]) / (times[b] - times[a]);
    const nearest = share < 0.5 ? a : b;
    if (!(Math.abs(times[nearest] - timeS) < NEAR_S)) return [];
    return joints[nearest].map((place, n) => (joints[a][n] && joints[b][n] ? joints[a][n].map((from, axis) => from + share * (joints[b][n][axis] - from)) : place));
  }

  /** The left, top, width and height that the skeletons' places lie in. */
  function frameOf(found) {
    if (recording.kind === "video") {
      const scale = Math.min(1, POSED_PX / Math.max(video.videoWidth, video.videoHeight));
      return [0, 0, video.videoWidth * scale, video.videoHeight * scale];
    }
    const places = found.joints.flat().filter(Boolean);
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => [Math.min, Math.max].map((most) => places.reduce((so, place) => most(so, place[axis]), places[0]?.[axis])));
    const margin = (bottom - top) / 10;
    return [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin];
  }

  function draw() {
    const fromS = Math.floor(timeS / WINDOW_S) * WINDOW_S;
    const found = recording.kind !== "photo" && bones.checked && skeletonsFrom(fromS);
    const joints = found ? jointsAt(found) : [];
    const [left, top, width, height] = joints.some(Boolean) ? (found.frame = found.frame?.[3] ? found.frame : frameOf(found)) : [];
    canvas.hidden = !height;
    if (!height) return;
    const scale = POSED_PX / Math.max(width, height);
    Object.assign(canvas, { width: width * scale, height: height * scale });
    const pen = canvas.getContext("2d");
    PARENTS.forEach((parent, n) => {
      if (!(joints[n] && joints[parent])) return;
      pen.moveTo((joints[n][0] - left) * scale, (joints[n][1] - top) * scale);
      pen.lineTo((joints[parent][0] - left) * scale, (joints[parent][1] - top) * scale);
    });
    for (const [strokeStyle, lineWidth] of [["#000", 7], ["#5adcff", 4]]) Object.assign(pen, { strokeStyle, lineWidth, lineCap: "round" }).stroke();
    if (isPlaying && timeS - fromS > WINDOW_S / 2) skeletonsFrom(fromS + WINDOW_S);
  }

  function show() {
    seeker.value = timeS;
    clock.textContent = `${inWords(timeS)} / ${inWords(recording.lengthS)}`;
    draw();
    onTime();
  }

  function tick(now) {
    if (!isPlaying) return;
    timeS = recording.kind === "video" ? video.currentTime : timeS + (Math.max(0, now - tickedAt) / 1000) * speed.value;
    tickedAt = now;
    if (timeS >= lastS() || (recording.kind === "video" && video.ended)) {
      timeS = Math.min(timeS, lastS());
      setPlaying(false);
      onEnd();
    }
    show();
    requestAnimationFrame(tick);
  }

  function setPlaying(wanted) {
    if (isPlaying === (wanted &&= recording.kind !== "photo")) return;
    if (wanted && timeS >= lastS() - 0.2) seek(0);
    isPlaying = wanted;
    play.setAttribute("aria-pressed", isPlaying);
    if (recording.kind === "video") isPlaying ? video.play().catch(() => {}) : video.pause();
    tickedAt = performance.now();
    requestAnimationFrame(tick);
  }

  function load() {
    video.src = `${url}${recording.id}/picture/?at=${Date.now()}`;
    video.defaultPlaybackRate = video.playbackRate = Number(speed.value);
    if (isPlaying) video.play().catch(() => {});
  }

  function seek(toS) {
    timeS = Math.min(Math.max(toS, firstS()), lastS());
    if (recording.kind === "video") {
      if (timeS > video.duration + 1 || video.error) load(); // a live recording has grown
      video.currentTime = timeS;
    }
    show();
  }

  /** Also for the one that is open, when more is known of it. */
  function open(given) {
    const isOther = given.id !== recording?.id;
    const isRenewed = isOther || given.version !== recording.version;
    if (isOther && recording) setPlaying(false);
    recording = given;
    Object.assign(seeker, { min: firstS(), max: lastS() });
    Object.assign(element, { hidden: false }).dataset.kind = recording.kind;
    video.hidden = recording.kind !== "video";
    photo.hidden = recording.kind !== "photo";
    if (isRenewed) windows = new Map();
    if (isOther && !photo.hidden) photo.src = `${url}${recording.id}/picture/`;
    if (isOther && !video.hidden) load();
    if (isOther) seek(0);
    else if (timeS < firstS() || timeS > lastS() || (video.error && !video.hidden)) seek(timeS);
    else show();
  }

  play.addEventListener("click", () => setPlaying(!isPlaying));
  seeker.addEventListener("input", () => seek(Number(seeker.value)));
  speed.addEventListener("change", () => (video.playbackRate = Number(speed.value)));
  bones.addEventListener("change", show);
  video.addEventListener("loadedmetadata", show);
  video.addEventListener("loadeddata", () => onFault(""));
  video.addEventListener("error", () => onFault("The video has no picture yet, or this browser cannot play it."));

  return {
    open,
    seek,
    toggle: () => setPlaying(!isPlaying),
    close() {
      if (recording) setPlaying(false);
      [recording, element.hidden] = [undefined, true];
    },
    get recording() {
      return recording;
    },
    get timeS() {
      return timeS;
    },
  };
}
