// The overview's list of what an operator should look at, the worst first.

import { h } from '../dom.js';
import { count, words } from '../format.js';
import { card, empty, foreign, link, muted, repositoryLink } from '../parts.js';
import { href } from '../route.js';
import { CAUSES, byCause } from './jobs.js';
import { subject } from './migrations.js';

const MOST_REPOSITORIES = 5;

/** What the token may not see is false. */
export function attention({ mode, counts, nodes, dataloss, migrations }) {
  const items = [
    ...(nodes || []).map(nodeItem),
    ...(dataloss ? datalossItems(dataloss) : []),
    ...byCause(counts).flatMap(jobItems),
    ...(migrations || []).map(migrationItem),
    mode === 'paused' && warn('paused', 'Keep-around is paused', 'No pin is written until it is resumed.'),
  ].filter(Boolean);
  items.sort((a, b) => Number(b.urgent) - Number(a.urgent));
  return card('Needs attention', null,
    items.length === 0 ? empty('Nothing needs attention.') : h('ul', { class: 'attention' }, items.map(row)));
}

const urgent = (key, what, why) => ({ urgent: true, key, what, why });

const warn = (key, what, why) => ({ urgent: false, key, what, why });

const row = ({ urgent, key, what, why }) =>
  h('li', { key },
    h('span', { class: `badge ${urgent ? 'bad' : 'warn'}` }, urgent ? 'Act' : 'Watch'),
    h('span', {}, h('strong', {}, what), ' ', muted(why)));

function nodeItem({ name, healthy, circuit }) {
  const key = `node ${name}`;
  if (!healthy) return urgent(key, ['Node ', foreign(name), ' is unhealthy'], 'Its replicas cannot be used.');
  return circuit !== 'closed' && warn(key, ['The circuit to ', foreign(name), ' is open'], 'Calls to it have failed.');
}

function datalossItems({ items, next }) {
  const worst = items
    .toSorted((a, b) => a.writable - b.writable || a.current_replicas - b.current_replicas)
    .slice(0, MOST_REPOSITORIES);
  const rest = items.length - worst.length;
  return [
    ...worst.map((loss) =>
      (loss.writable ? warn : urgent)(
        `repository ${loss.repository_id}`,
        repositoryLink(loss.repository_id, loss.relative_path),
        shortfall(loss))),
    rest > 0 &&
      warn('dataloss', `${next ? 'Over ' : ''}${rest} more short of replicas`, 'GET /api/v1/dataloss lists them all.'),
  ];
}

function shortfall({ current_replicas: current, replication_factor: factor, writable }) {
  const consequence = current === 0 ? ' It cannot be read.' : writable ? '' : ' It takes no writes.';
  return `Current replicas on healthy nodes: ${current} of ${factor}.${consequence}`;
}

/** A job without a cause has not failed: it only waits for its time. */
function jobItems({ reason, dead, pending }) {
  const item = (level, jobs, state) =>
    level(`${state} ${reason}`, link(href('/jobs', { reason }), count(jobs, `${state} job`)), CAUSES[reason]);
  return [dead > 0 && item(urgent, dead, 'dead'), pending > 0 && reason && item(warn, pending, 'waiting')];
}

function migrationItem(migration) {
  const { id, state, tightening, hold, last_error: error } = migration;
  const item = (level, verb, why) =>
    level(`migration ${id}`, link(href(`/migrations/${id}`), 'Migration of ', subject(migration), ` ${verb}`), why);
  if (state === 'failed') return item(urgent, 'has failed', foreign(error));
  if (state === 'finalized' && tightening === 'failed') return item(urgent, 'could not tighten', foreign(error));
  return hold && item(warn, 'is held', [`${words(hold.signal)}: `, foreign(hold.detail)]);
}
