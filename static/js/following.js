// Follows a box from frame to frame, by where its pixels match best.

const SIDE = 160; // pictures are compared at this width and height
const GRID = 14; // samples across a box
const REACH = 0.3;
const LEAST_MATCH = 0.5; // correlation

async function pixelsOf(url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const pen = new OffscreenCanvas(SIDE, SIDE).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, 0, SIDE, SIDE);
  return pen.getImageData(0, 0, SIDE, SIDE).data;
}

/** With the mean taken away, and of length 1. */
function patch(pixels, [x1, y1, x2, y2]) {
  const values = new Float32Array(3 * GRID * GRID);
  for (let n = 0; n < GRID * GRID; n += 1) {
    const x = Math.floor(SIDE * (x1 + ((x2 - x1) * ((n % GRID) + 0.5)) / GRID));
    const y = Math.floor(SIDE * (y1 + ((y2 - y1) * (Math.floor(n / GRID) + 0.5)) / GRID));
    for (let colour = 0; colour < 3; colour += 1) values[3 * n + colour] = pixels[4 * (y * SIDE + x) + colour];
  }
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const length = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 1e-6));
  return values.map((value) => (value - mean) / length);
}

/** Gives a function from the next frame to its box there, or to nothing once it is lost. */
export async function follower(url, box) {
  let wanted = patch(await pixelsOf(url), box);
  return async (nextUrl) => {
    const pixels = await pixelsOf(nextUrl);
    let best = { match: LEAST_MATCH };
    const attempt = (moved) => {
      if (moved.some((edge) => edge < 0 || edge > 1)) return;
      const seen = patch(pixels, moved);
      const match = seen.reduce((sum, value, n) => sum + value * wanted[n], 0);
      if (match > best.match) best = { match, box: moved, seen };
    };
    const shifts = (from, steps, size) => {
      for (let x = -steps; x <= steps; x += 1) for (let y = -steps; y <= steps; y += 1) attempt(from.map((edge, n) => edge + (n % 2 ? y : x) * size));
    };
    shifts(box, Math.round((REACH * SIDE) / 2), 2 / SIDE);
    if (!best.box) return undefined;
    const found = best.box;
    for (const growth of [0, -0.04, 0.04]) shifts(found.map((edge, n) => edge + growth * (edge - found[(n + 2) % 4])), 2, 1 / SIDE);
    wanted = wanted.map((value, n) => 0.6 * value + 0.4 * best.seen[n]);
    return (box = best.box);
  };
}
