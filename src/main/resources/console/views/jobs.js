import { act, awaitResult } from '../actions.js';
import { all, call, get, page } from '../api.js';
import { h } from '../dom.js';
import { count, number, words } from '../format.js';
import { watch } from '../live.js';
import {
  aside, badge, button, card, explanation, facts, foreign, heading, link, loaded, muted, note, pagedTable, table, time,
  unavailable,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';
import { namedRepository } from './repositories.js';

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

const CAUSES_ON_NODES = ['unavailable', 'timeout', 'resource_exhausted', 'circuit_open', 'lease_unavailable'];

export const total = (counts, state) =>
  counts.filter((entry) => entry.state === state).reduce((sum, entry) => sum + entry.count, 0);

/** The answer of `GET /jobs/counts`, summed up for each cause that has dead or waiting jobs. */
export const byCause = (counts) =>
  [...Map.groupBy(counts, (entry) => entry.reason)]
    .map(([reason, entries]) => ({ reason, dead: total(entries, 'dead'), pending: total(entries, 'pending') }))
    .filter(({ dead, pending }) => dead + pending > 0)
    .sort((a, b) => (a.reason ?? '').localeCompare(b.reason ?? ''));

/** The API counts a job that was refused as finished, although it is listed and retried with the dead ones. */
async function countsWithRefused(path, query, signal) {
  const counts = await get(path, query, signal);
  const refused = await all('/jobs', { state: 'dead', reason: 'refused' }, signal);
  return [...counts, { state: 'dead', reason: 'refused', count: refused.length }];
}

export function jobs({ reason }) {
  const list = (name, state) => watch(page, '/jobs', { state, reason, cursor: cursor(name) });
  const [dead, waiting, running] = [list('dead', 'dead'), list('waiting', 'pending'), list('running', 'running')];
  const only = reason && ['Only the cause “', words(reason), '”. ', link(href('/jobs'), 'Show all causes')];
  const none = (state) => `No job is ${state}${reason ? ' with this cause' : ''}.`;
  const retryAllButton = session.isAdmin && dead.value?.items.length > 0 &&
    button(reason ? 'Retry all with this cause' : 'Retry all', act(() => retryAll(reason)), { class: 'primary' });
  const Actions = session.isAdmin && jobButton;
  return [
    heading('Jobs', only || 'A waiting job runs again by itself. A dead one has no attempts left until you retry it.'),
    causesCard(watch(countsWithRefused, '/jobs/counts')),
    card('Dead jobs', retryAllButton, jobTable(dead, 'dead', { Actions }, none('dead'))),
    card('Waiting jobs', null, jobTable(waiting, 'waiting', { 'Next run': (job) => time(job.run_at), Actions }, none('waiting'))),
    card('Running jobs', null, jobTable(running, 'running', { Progress: progressOf }, none('running'))),
  ];
}

export function job(query, id) {
  const source = watch(get, `/jobs/${id}`);
  if (!source.value) return unavailable(source);
  return [
    heading(`Job ${id}`, words(source.value.kind), session.isAdmin && jobButton(source.value)),
    card('Details', null, loaded(source, details, 'body')),
  ];
}

function details(job) {
  const { state, reason, repository_id: id } = job;
  const places = [
    id !== NO_REPOSITORY && link(href(`/repositories/${id}`), 'The repository and its replicas'),
    job.kind === 'keep_around' && link(href(`/repositories/${id}/pins`), 'Its pins'),
    session.isUnlimitedAdmin && CAUSES_ON_NODES.includes(reason) && link(href('/nodes'), 'The nodes’ health'),
    reason === 'paused' && link(href('/'), 'The installation’s keep-around mode'),
  ];
  return [
    facts({
      State: stateOf(job),
      Repository: repositoryOf(job),
      Node: job.node && foreign(job.node),
      Attempts: number(job.attempts),
      Progress: job.progress && progressOf(job),
      'Next run': state === 'pending' && time(job.run_at),
      Finished: state === 'done' && time(job.run_at),
      Created: time(job.created_at),
      'Request ID': job.request_id && h('code', {}, foreign(job.request_id)),
    }),
    hasFailed(job) && [
      note(state === 'dead' ? 'bad' : 'warn', h('strong', {}, `${words(reason)}. `), foreign(errorOf(job))),
      h('p', { class: 'links' }, muted('Look at:'), places),
    ],
  ];
}

/** A job that has succeeded still has the cause of its last failure. */
export const hasFailed = ({ state, reason }) => state !== 'done' && reason !== null;

/** The API's message for a pause only says how to resume through the API. */
export const errorOf = ({ reason, last_error: message }) => (reason === 'paused' || !message ? CAUSES[reason] : explanation({ message }));

export const stateOf = ({ state }) => badge(state === 'pending' ? 'waiting' : state);

export const jobLink = ({ id, kind }) => h('a', { class: 'whole', href: href(`/jobs/${id}`) }, `${words(kind)} #${id}`);

export const causeOf = (job) => (hasFailed(job) ? [words(job.reason), aside(foreign(errorOf(job)))] : muted('None'));

const progressOf = ({ progress }) =>
  progress
    ? [words(progress.step), muted(` ${number(progress.done)}`, progress.total > 0 && ` of ${number(progress.total)}`)]
    : muted('Not reported');

const repositoryOf = ({ repository_id: id }) => (id === NO_REPOSITORY ? muted('None') : namedRepository(id));

const causesCard = (counts) =>
  card('By cause', null,
    loaded(counts, (entries) => table(byCause(entries), (cause) => cause.reason, {
      Cause: ({ reason }) => (reason ? link(href('/jobs', { reason }), words(reason)) : 'None'),
      Meaning: ({ reason }) => muted(reason ? CAUSES[reason] : 'Nothing has failed: the job waits for its time.'),
      Waiting: (cause) => number(cause.pending),
      Dead: (cause) => number(cause.dead),
    }, 'No job is waiting, and none needs a retry.')));

const jobTable = (source, list, lastColumns, whenEmpty) =>
  pagedTable(source, list, (job) => job.id, {
    Job: (job) => [jobLink(job), job.node && aside('on ', foreign(job.node))],
    Repository: repositoryOf,
    Cause: causeOf,
    Attempts: (job) => job.attempts,
    ...lastColumns,
  }, whenEmpty);

export function jobButton({ id, state, reason }) {
  if (state === 'dead') return button('Retry', act(() => run(id, 'retry')), { 'aria-label': `Retry job ${id}` });
  return state === 'pending' && reason !== null && button('Run now', act(() => run(id, 'run')), { 'aria-label': `Run job ${id} now` });
}

/** A waiting job has run once its time has changed. */
async function run(id, action) {
  const { body: queued } = await call('POST', `/jobs/${id}/${action}`);
  const hasRun = ({ state, run_at: time }) => (state === 'pending' ? time !== queued.run_at : state !== 'running');
  const job = await awaitResult(`/jobs/${id}`, hasRun);
  if (job.state === 'done') return `Job ${id} is done.`;
  if (!hasRun(job)) return `Job ${id} is ${job.state === 'running' ? 'running' : 'queued'}, and has no result yet.`;
  if (job.state === 'dead') throw new Error(`Job ${id} has died again. ${errorOf(job)}`);
  if (!hasFailed(job)) return `Job ${id} has run, and has more work waiting.`;
  throw new Error(`Job ${id} has failed again, and waits for its next run. ${errorOf(job)}`);
}

/** Other jobs come and go meanwhile, so the result is the state of the whole queue. */
async function retryAll(reason) {
  const unfinished = (counts) => total(counts, 'pending') + total(counts, 'running');
  const before = await countsWithRefused('/jobs/counts');
  const { body: { retried } } = await call('POST', '/jobs/retry', { query: { reason } });
  const after = await awaitResult('/jobs/counts', (counts) => unfinished(counts) <= unfinished(before), countsWithRefused);
  const dead = total(after, 'dead');
  const result = `Retried ${count(retried, 'job')}. Dead now: ${number(dead)}. Waiting or running: ${number(unfinished(after))}.`;
  if (dead > Math.max(0, total(before, 'dead') - retried)) throw new Error(result);
  return result;
}
