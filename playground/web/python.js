// Python in a worker, asked one question at a time.
//
// A busy worker cannot be interrupted without headers that a plain web server does not send, so it is ended and
// replaced. If a slow question's answer is no longer wanted, a spare worker starts, and takes over if it is ready first.

const PATIENCE = 1500; // milliseconds
const CRASHED = "This is too large or too deeply nested for Python in a browser. The `rasp` command may take it";

export class Python {
  #worker;
  #spare = null;
  #waiting = []; // the questions not yet sent, oldest first
  #running = null;
  #timer;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#worker = this.#started();
  }

  /** Why Python could not start, if it could not. */
  get failure() {
    return this.#worker.failure;
  }

  /** The name of the question being answered, "start" while Python starts, or null when there is nothing to do. */
  get activity() {
    return this.#worker.ready ? (this.#running?.name ?? null) : "start";
  }

  /** Resolves to the answer, or to null if it is withdrawn, as it is by a later question of the same name. */
  ask(name, options) {
    this.withdraw(name);
    return new Promise((resolve) => {
      this.#waiting.push({ name, options, resolve });
      this.#advance();
    });
  }

  withdraw(...names) {
    for (const question of [this.#running, ...this.#waiting]) {
      if (names.includes(question?.name)) {
        question.withdrawn = true;
        question.resolve(null);
      }
    }
    this.#waiting = this.#waiting.filter((question) => !question.withdrawn);
    this.#advance();
  }

  stop() {
    for (const question of this.#waiting.splice(0)) question.resolve(null);
    this.#running?.resolve(null);
    if (this.#running) this.#replaceWorker();
    this.#advance();
  }

  #started() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => this.#receive(worker, data);
    worker.onerror = (event) => this.#receive(worker, { crash: event.message ?? "worker.js did not load" });
    return worker;
  }

  #receive(worker, { ready, result, crash }) {
    if (worker !== this.#worker && worker !== this.#spare) return;
    if (ready) {
      worker.ready = true;
    } else if (!worker.ready) {
      worker.failure = crash;
    } else if (crash) {
      // Freeing an earlier program may be what overflowed the stack, so a question gets a second try.
      const question = this.#running;
      if (question.retried || question.withdrawn) question.resolve({ error: `${CRASHED} (${crash}).` });
      else this.#waiting.unshift({ ...question, retried: true, slow: false });
      this.#replaceWorker();
    } else {
      this.#running.resolve(result);
      this.#running = null;
      clearTimeout(this.#timer);
    }
    this.#advance();
  }

  #replaceWorker() {
    this.#worker.terminate();
    this.#worker = this.#spare ?? this.#started();
    this.#spare = this.#running = null;
    clearTimeout(this.#timer);
  }

  #advance() {
    if (this.#running?.withdrawn && this.#running.slow) {
      this.#spare ??= this.#started();
      if (this.#spare.ready) this.#replaceWorker();
    }
    if (this.#worker.ready && !this.#running && this.#waiting.length) {
      const question = (this.#running = this.#waiting.shift());
      this.#worker.postMessage({ name: question.name, options: question.options });
      this.#timer = setTimeout(() => {
        question.slow = true;
        this.#advance();
      }, PATIENCE);
    }
    this.#onChange();
  }
}
