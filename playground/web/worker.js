// Starts Python, and then answers each message with the function of that name in playground/backend.

async function start() {
  const here = (name) => new URL(name, import.meta.url).href;
  const archive = fetch(here("packages.zip")).then((response) => {
    if (!response.ok) throw new Error(`packages.zip gave status ${response.status}`);
    return response.arrayBuffer();
  });
  const { loadPyodide } = await import(here("pyodide.js"));
  const { default: createPyodideModule } = await import(here("pyodide.asm.js"));
  const pyodide = await loadPyodide({ indexURL: here("."), createPyodideModule, env: { XDG_CACHE_HOME: "/site" } });
  pyodide.FS.writeFile("/packages.zip", new Uint8Array(await archive));
  return pyodide.runPython(`
import sys, zipfile
zipfile.ZipFile("/packages.zip").extractall("/site")
sys.path.append("/site")
from playground.backend import answer
answer`);
}

start().then(
  (answer) => {
    onmessage = ({ data: { name, options } }) => {
      try {
        postMessage({ result: JSON.parse(answer(name, JSON.stringify(options))) });
      } catch (error) {
        // `answer` catches Python's own exceptions, so Python itself has died, as it does when the stack overflows.
        postMessage({ crash: String(error) });
      }
    };
    postMessage({ ready: true });
  },
  (error) => postMessage({ crash: String(error) }),
);
