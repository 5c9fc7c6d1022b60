// Stacks a row's tasks in strips so that none hides another, and fits their names to them.

const MOST_STRIPS = 6;
const [PADDING_PX, LEAST_PX, STATE_AFTER_PX] = [8, 30, 90];

const pen = new OffscreenCanvas(1, 1).getContext("2d");
const width = (text) => pen.measureText(text).width;

export function fitted(text, roomPx, font = pen.font) {
  pen.font = font;
  if (width(text) <= roomPx) return text;
  const letters = [...text].slice(0, roomPx / 2);
  while (letters.length && width(`${letters.join("")}…`) > roomPx) letters.pop();
  return `${letters.join("")}…`;
}

/** The name gives way to the state, unless too little of it would be left. */
function caption({ name, state }, roomPx) {
  const after = `: ${state.toLowerCase()}`;
  const restPx = roomPx - width(after);
  return restPx >= Math.min(STATE_AFTER_PX, width(name)) ? fitted(name, restPx) + after : fitted(name, roomPx);
}

/** Tasks come by their starts. Any past the last strip lie in the first, unnamed. */
export function stacked(planned, [start, end], pxPerS, font) {
  pen.font = font;
  const ends = [];
  const bands = planned.map((band) => {
    const strip = [...ends, -Infinity].findIndex((ts) => ts <= band.from);
    if (strip === MOST_STRIPS) return { ...band, strip: 0 };
    ends[strip] = band.to;
    const roomPx = (Math.min(band.to, end) - Math.max(band.from, start)) * pxPerS - PADDING_PX;
    return { ...band, strip, text: roomPx < LEAST_PX ? "" : caption(band, roomPx) };
  });
  return { bands, strips: ends.length > 1 || bands.some((band) => band.text) ? ends.length : 0 };
}
