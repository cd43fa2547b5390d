import { act } from '../actions.js';
import { call, get, page } from '../api.js';
import { h } from '../dom.js';
import { count, number, words } from '../format.js';
import { button, card, foreign, heading, link, muted, pager, repositoryLink, table, time } from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';

const NAME_LIFETIME_MS = 30_000;

/** The repository ID of a job that concerns no single repository. */
const NO_REPOSITORY = 0;

export const CAUSES = {
  unavailable: 'A storage could not be reached.',
  timeout: 'A storage did not answer in time.',
  resource_exhausted: 'A storage is overloaded, or its disk is full.',
  circuit_open: 'A node’s circuit is open after repeated failures.',
  lease_held: 'Another writer had the repository’s lease.',
  lease_unavailable: 'Redis could not be reached.',
  contended: 'Other work on the repository got in the way.',
  paused: 'Keep-around is paused for the repository, or everywhere.',
  corrupt: 'A replica is damaged, and needs repair.',
  refused: 'The job cannot succeed as it was asked for.',
};

export const total = (counts, state) =>
  counts.filter((entry) => entry.state === state).reduce((sum, entry) => sum + entry.count, 0);

/** The answer of `GET /jobs/counts`, summed up for each cause that has dead or waiting jobs. */
export const byCause = (counts) =>
  [...Map.groupBy(counts, (entry) => entry.reason)]
    .map(([reason, entries]) => ({ reason, dead: total(entries, 'dead'), pending: total(entries, 'pending') }))
    .filter(({ dead, pending }) => dead + pending > 0)
    .sort((a, b) => (a.reason ?? '').localeCompare(b.reason ?? ''));

export async function jobs({ reason }) {
  const [counts, dead, waiting] = await Promise.all([
    get('/jobs/counts'),
    namedPage({ state: 'dead', reason, cursor: cursor('dead') }),
    namedPage({ state: 'pending', reason, cursor: cursor('waiting') }),
  ]);
  const only = reason && ['Only the cause “', words(reason), '”. ', link(href('/jobs'), 'Show all causes')];
  const retryAll = session.isAdmin && dead.items.length > 0 &&
    button(reason ? 'Retry all with this cause' : 'Retry all', retry(reason), { class: 'primary' });
  return [
    heading('Jobs', only || 'A waiting job runs again by itself. A dead one has no attempts left until you retry it.'),
    causesCard(byCause(counts)),
    card('Dead jobs', retryAll,
      jobTable(dead, { Action: session.isAdmin && retryButton }, 'No job is dead.'),
      pager('dead', dead.next)),
    card('Waiting jobs', null,
      jobTable(waiting, { 'Next run': (job) => time(job.run_at) }, 'No job is waiting.'),
      pager('waiting', waiting.next)),
  ];
}

const causesCard = (causes) =>
  card('By cause', null,
    table(causes, (cause) => cause.reason, {
      Cause: ({ reason }) => (reason ? link(href('/jobs', { reason }), words(reason)) : 'None'),
      Meaning: ({ reason }) => muted(reason ? CAUSES[reason] : 'Nothing has failed: the job waits for its time.'),
      Waiting: (cause) => number(cause.pending),
      Dead: (cause) => number(cause.dead),
    }, 'No job is waiting or dead.'));

const jobTable = ({ items }, lastColumn, whenEmpty) =>
  table(items, (job) => job.id, {
    Job: (job) => [h('span', { class: 'whole' }, words(job.kind), muted(` #${job.id}`)), job.node && onNode(job.node)],
    Repository: repositoryOf,
    Cause: (job) => [job.reason ? words(job.reason) : muted('None'), job.last_error && lastError(job.last_error)],
    Attempts: (job) => job.attempts,
    ...lastColumn,
  }, whenEmpty);

function repositoryOf({ repository_id: id, name }) {
  if (id === NO_REPOSITORY) return muted('None');
  return name ? repositoryLink(id, name) : muted(`${id} (deleted)`);
}

const onNode = (name) => h('div', { class: 'muted' }, 'on ', foreign(name));

const lastError = (text) => h('div', { class: 'muted message' }, foreign(text));

const retryButton = ({ id }) =>
  button('Retry', act(async () => {
    await call('POST', `/jobs/${id}/retry`);
    return `Job ${id} will run again.`;
  }), { 'aria-label': `Retry job ${id}` });

const retry = (reason) =>
  act(async () => {
    const { body } = await call('POST', '/jobs/retry', { query: { reason } });
    return `${count(body.retried, 'job')} will run again.`;
  });

/** Jobs know only their repository's ID. Its name is remembered, so that a refresh is not a call for each row. */
const names = new Map();

async function namedPage(query) {
  const { items, next } = await page('/jobs', query);
  const named = items.map(async (job) => ({ ...job, name: await nameOf(job.repository_id) }));
  return { items: await Promise.all(named), next };
}

function nameOf(id) {
  if (id === NO_REPOSITORY) return null;
  if (!names.has(id)) {
    const lookUp = get(`/repositories/${id}`).then((repository) => repository.relative_path, (problem) => {
      if (problem.status === 404) return null;
      names.delete(id);
      throw problem;
    });
    names.set(id, lookUp);
    setTimeout(() => names.delete(id), NAME_LIFETIME_MS);
  }
  return names.get(id);
}
