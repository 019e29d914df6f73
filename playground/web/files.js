// Files that the visitor opens and saves.

import { element } from "./dom.js";

const LARGEST = 5_000_000; // bytes; rasp reads no longer a program

/** A file's text as `program`, or else an `error`. */
export async function readProgram(file) {
  if (file.size > LARGEST) return { error: `${file.name} has more than ${LARGEST.toLocaleString("en")} bytes.` };
  try {
    return { program: new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()) };
  } catch {
    return { error: `${file.name} cannot be read as UTF-8 text. A program is a .rasp or a .cr file.` };
  }
}

export function download(name, data, type) {
  const href = URL.createObjectURL(new Blob([data], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
