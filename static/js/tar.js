// Several files as one TAR, which needs no checksum of their contents, so none is read until it is sent.

const encoder = new TextEncoder();

function header(name, size, kind) {
  const block = new Uint8Array(512);
  const put = (at, text, most = 100) => block.set(encoder.encode(text).subarray(0, most), at);
  put(0, name);
  put(124, size.toString(8).padStart(11, "0"));
  put(148, `        ${kind}`);
  put(257, "ustar  ");
  put(148, `${block.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0")}\0`);
  return block;
}

const padded = (content, size) => [content, new Uint8Array(-size & 511)];

export function tar(files, name) {
  const parts = files.flatMap((file) => {
    const path = encoder.encode(`${file.webkitRelativePath || file.name}\0`);
    return [header("././@LongLink", path.length, "L"), ...padded(path, path.length), header("file", file.size, "0"), ...padded(file, file.size)];
  });
  const lastModified = files.reduce((newest, file) => Math.max(newest, file.lastModified), 0);
  return new File([...parts, new Uint8Array(1024)], `${name}.tar`, { lastModified });
}
