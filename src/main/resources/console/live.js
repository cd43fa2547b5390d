// The data of the page. A view never waits: it calls `watch` for each thing that it shows, and gets a *source*, which
// says what is known of that thing now. The page is drawn again whenever a source changes. So a call that hangs or
// fails spoils only its own part of the page.

import { redraw } from './route.js';

const EVERY_MS = 3000;
const PATIENCE_MS = 2000;
const GIVE_UP_MS = 8000;

/** For a read that walks a repository's history. It is repeated when its `version` changes, and otherwise seldom. */
export const COSTLY = { every: 30_000, patience: 50_000 };

/** For a read whose answer never changes. */
export const CONSTANT = { ...COSTLY, every: Infinity };

let sources = new Map();
let wanted = new Map();

class Source {
  /** The last answer, or undefined. It outlasts an outage, in which it matters most, but not a refusal. */
  value;

  /** Why the last call failed. */
  problem = null;

  /** When `value` arrived. */
  answeredAt = null;

  /** When the call in flight began. */
  askedAt = null;

  #endedAt = 0;
  #again = false;
  #dropped = new AbortController();

  constructor(load, { every = EVERY_MS, patience = PATIENCE_MS, version }) {
    Object.assign(this, { load, every, patience, version });
  }

  /** Whether the first answer is still to come. */
  get pending() {
    return this.value === undefined && !this.problem;
  }

  get overdue() {
    return this.askedAt !== null && Date.now() - this.askedAt >= this.patience;
  }

  /** Whether there is a value that may no longer be true. */
  get stale() {
    return this.value !== undefined && (this.problem !== null || this.overdue);
  }

  /** The value, unless it is stale. Only this may be the ground for saying that something is well. */
  get fresh() {
    return this.stale ? undefined : this.value;
  }

  get due() {
    const interval = this.problem ? Math.min(this.every, EVERY_MS) : this.every;
    return this.askedAt === null && Date.now() - this.#endedAt >= interval;
  }

  /** A call in flight may have begun before the change that is the reason to ask, so another follows it. */
  async ask() {
    this.#again = this.askedAt !== null;
    if (this.#again) return;
    this.askedAt = Date.now();
    try {
      this.value = await this.load(AbortSignal.any([this.#dropped.signal, AbortSignal.timeout(this.patience + GIVE_UP_MS)]));
      this.answeredAt = Date.now();
      this.problem = null;
    } catch (problem) {
      this.problem = problem;
      if (problem.status >= 400 && problem.status < 429) this.value = undefined;
    }
    this.askedAt = null;
    this.#endedAt = Date.now();
    if (this.#dropped.signal.aborted) return;
    if (this.#again) this.ask();
    redraw();
  }

  drop() {
    this.#dropped.abort();
  }
}

/**
 * The source for `read(path, query, signal)`, where `read` is a named function such as `get` or `page`. The read is
 * repeated `every` so many milliseconds for as long as the view watches it, and is overdue after `patience`.
 */
export function watch(read, path, query = {}, options = {}) {
  const key = JSON.stringify([read.name, path, query]);
  const known = wanted.get(key) ?? sources.get(key);
  const source = known ?? new Source((signal) => read(path, query, signal), options);
  if (!known || source.version !== options.version) source.ask();
  source.version = options.version;
  wanted.set(key, source);
  return source;
}

/** Runs a view, and drops the sources that it no longer watches. */
export function watching(view) {
  wanted = new Map();
  const content = view();
  sources.forEach((source, key) => wanted.has(key) || source.drop());
  sources = wanted;
  return content;
}

export const watched = () => [...sources.values()];
