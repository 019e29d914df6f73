// node under_pyodide.mjs ASSETS: loads the built archives, and answers each line of input with `perform` of jobs.py.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { loadPyodide } from "../../playground/node_modules/pyodide/pyodide.mjs";

const assets = process.argv[2];
const pyodide = await loadPyodide({ stdLibURL: `${assets}/python_stdlib.zip`, env: { XDG_CACHE_HOME: "/site" } });
pyodide.unpackArchive(new Uint8Array(readFileSync(`${assets}/packages.zip`)), "zip", { extractDir: "/site" });
pyodide.runPython("import sys; sys.path.append('/site')");
pyodide.runPython(readFileSync(new URL("jobs.py", import.meta.url), "utf8"));
const perform = pyodide.globals.get("perform");
for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(perform(line));
  } catch (error) {
    console.log(JSON.stringify({ crash: String(error) }));
  }
}
