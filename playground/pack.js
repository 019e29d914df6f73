// node pack.js PACKAGES ASSETS: bundles the page's scripts, and packs the Python packages by running pack.py.

import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";

const [packages, assets] = process.argv.slice(2);
const entryPoints = ["web/main.js", "web/worker.js", "web/style.css"];
await build({ entryPoints, outdir: assets, bundle: true, minify: true, format: "esm", target: "es2022" });

const pyodide = await loadPyodide({ env: { XDG_CACHE_HOME: "/site" } });
pyodide.mountNodeFS("/site", packages);
pyodide.mountNodeFS("/assets", assets);
pyodide.runPython(readFileSync("pack.py", "utf8"));
