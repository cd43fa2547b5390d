// The client of the REST API.

import { session } from './session.js';

const PATIENCE_MS = 30_000;
const PAGE_SIZE = 25;

/** A call that failed. The message is the problem's `detail`. */
export class Problem extends Error {
  constructor(detail, status = 0) {
    super(detail);
    this.status = status;
  }
}

/** Gives the answer's `body` and `headers`, or throws a Problem. Empty query values are left out. */
export async function call(method, path, { query = {}, body, headers = {}, token = session.token } = {}) {
  const url = new URL(`api/v1${path}`, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(url, {
    method,
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json', ...headers },
    body: body && JSON.stringify(body),
    credentials: 'omit',
    cache: 'no-store',
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    const doubt = method === 'GET' ? '' : ' The change may or may not have been made.';
    throw new Problem(`Holdfast did not answer.${doubt}`);
  });
  if (response.ok) return { body: await response.json(), headers: response.headers };

  // A proxy in between answers with pages of its own.
  const { detail = `The answer was HTTP ${response.status}.` } = await response.json().catch(() => ({}));
  if (response.status === 401 && token && token === session.token) session.end(`You were signed out. ${detail}`);
  throw new Problem(detail, response.status);
}

export const get = async (path, query) => (await call('GET', path, { query })).body;

/** One page of a list: its `items`, and the cursor of the `next` page, if there is one. */
export async function page(path, query) {
  const { body, headers } = await call('GET', path, { query: { limit: PAGE_SIZE, ...query } });
  // Only the cursor is taken. Behind a proxy the link may name another host, which must not get the token.
  return { items: body, next: headers.get('Link')?.match(/[?&]cursor=([\w-]+)/)?.[1] };
}

/** As `page`, for a query that is being typed. One that the API refuses gives no items, and its `refusal`. */
export const search = (path, query) =>
  page(path, query).catch((problem) => {
    if (problem.status !== 400) throw problem;
    return { items: [], refusal: problem.message };
  });

/** Every page of a short list. */
export async function all(path, query = {}) {
  const { items, next } = await page(path, { ...query, limit: 1000 });
  return next ? [...items, ...(await all(path, { ...query, cursor: next }))] : items;
}
