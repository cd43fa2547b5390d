// The client of the REST API.

import { session } from './session.js';

const PATIENCE_MS = 30_000;
const PAGE_SIZE = 25;

/** A call that failed. The message is the problem's `detail`. The status is 0 if there was no answer. */
export class Problem extends Error {
  constructor(detail, status = 0, fields = {}) {
    super(detail);
    this.status = status;
    this.fields = fields;
  }
}

/** Gives the answer's `body` and `headers`, or throws a Problem. Empty query values are left out. */
export async function call(method, path, options = {}) {
  const { query = {}, body, headers = {}, token = session.token, signal = AbortSignal.timeout(PATIENCE_MS) } = options;
  const url = new URL(`api/v1${path}`, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const unanswered = () => {
    const doubt = method === 'GET' ? '' : ' The change may or may not have been made.';
    throw new Problem(`Holdfast did not answer.${doubt}`);
  };
  const response = await fetch(url, {
    method,
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json', ...headers },
    body: body && JSON.stringify(body),
    credentials: 'omit',
    cache: 'no-store',
    signal,
  }).catch(unanswered);
  if (response.ok) {
    return { body: response.status === 204 ? null : await response.json().catch(unanswered), headers: response.headers };
  }

  // A proxy in between answers with pages of its own.
  const { detail = `The answer was HTTP ${response.status}.`, ...fields } = await response.json().catch(() => ({}));
  if (response.status === 401 && token && token === session.token) session.end(`You were signed out. ${detail}`);
  throw new Problem(detail, response.status, fields);
}

export const get = async (path, query, signal) => (await call('GET', path, { query, signal })).body;

/** As `get`, but gives null for what does not exist. */
export const find = (path, query, signal) =>
  get(path, query, signal).catch((problem) => {
    if (problem.status !== 404) throw problem;
    return null;
  });

/** One page of a list: its `items`, and the cursor of the `next` page, if there is one. */
export async function page(path, query, signal) {
  const { body, headers } = await call('GET', path, { query: { limit: PAGE_SIZE, ...query }, signal });
  // Only the cursor is taken. Behind a proxy the link may name another host, which must not get the token.
  return { items: body, next: headers.get('Link')?.match(/[?&]cursor=([\w-]+)/)?.[1] };
}

/** Every page of a short list. */
export async function all(path, query, signal) {
  const { items, next } = await page(path, { ...query, limit: 1000 }, signal);
  return next ? [...items, ...(await all(path, { ...query, cursor: next }, signal))] : items;
}
