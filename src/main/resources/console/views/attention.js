// The overview's list of what an operator should look at, the worst first. What could not be checked is on the list
// too, so the list is empty only if every source has just answered.

import { get } from '../api.js';
import { h } from '../dom.js';
import { bytes, count, words } from '../format.js';
import { watch } from '../live.js';
import { badge, card, empty, explanation, foreign, joined, link, muted, repositoryLink } from '../parts.js';
import { href } from '../route.js';
import { session } from '../session.js';
import { diskOf } from './activity.js';
import { severity, shortfall } from './dataloss.js';
import { CAUSES, byCause } from './jobs.js';
import { subject } from './migrations.js';
import { CHECKS } from './nodes.js';
import { watchName } from './repositories.js';
import { trouble } from './webhooks.js';

const LEVELS = { act: 'bad', unknown: '', watch: 'warn' };

/** More repositories than this in one condition become one line, which leads to the list of all. */
const MOST_NAMED = 3;

/** A token that is limited to so few repositories has each of them read. */
const MOST_PROBED = 10;

/** The alert HoldfastDiskFilling has the same limit. */
const LOW_DISK = 0.15;

/** For each source, what it is about, and the items that its value gives. */
const SUBJECTS = {
  health: ['whether the nodes can write', healthItems],
  nodes: ['the nodes', (nodes) => nodes.map(nodeItem)],
  atRisk: ['the replicas', atRiskItems],
  counts: ['the jobs', (counts) => byCause(counts).flatMap(jobItems)],
  activity: ['free space', (nodes) => nodes.map(diskItem)],
  webhooks: ['the webhooks', (webhooks) => webhooks.map(webhookItem)],
  migrations: ['the migrations', (migrations) => migrations.map(migrationItem)],
  settings: ['the keep-around mode', ({ keep_around_mode: mode }) =>
    [mode === 'paused' && item('watch', 'paused', 'Keep-around is paused', 'No pin is written until it is resumed.')]],
};

/** A source that the token may not read is false. */
export function attention(sources) {
  const checks = Object.entries(SUBJECTS)
    .filter(([name]) => sources[name])
    .map(([name, [about, itemsOf]]) => ({ about, source: sources[name], itemsOf }));
  const probes = probesOfOwnRepositories(sources.atRisk);
  const items = [
    ...checks.flatMap(({ source, itemsOf }) =>
      (source.value ? itemsOf(source.value, sources) : []).map((found) => found && { ...found, stale: source.stale })),
    ...probes.map(probeItem),
    ...uncheckedItems(checks),
  ].filter(Boolean);
  const rank = ({ level }) => Object.keys(LEVELS).indexOf(level);
  const checking = [...checks, ...probes].some(({ source }) => source.pending);
  const allClear = session.isUnlimitedAdmin ? 'Nothing needs attention.' : 'Nothing that this token can see needs attention.';
  return card('Needs attention', checking && items.length > 0 && muted('Still checking…'),
    items.length === 0
      ? empty(checking ? 'Checking…' : allClear)
      : h('ul', { class: 'attention' }, items.sort((a, b) => rank(a) - rank(b)).map(row)));
}

const item = (level, key, what, why) => ({ level, key, what, why });

const row = ({ level, key, what, why, stale }) =>
  h('li', { key, class: stale && 'stale' }, badge(level, LEVELS[level]), h('span', {}, h('strong', {}, what), ' ', muted(why)));

const toNodes = (...content) => (session.isUnlimitedAdmin ? link(href('/nodes'), content) : content);

function uncheckedItems(checks) {
  const reason = ({ source: { problem } }) => (problem ? explanation(problem) : 'Holdfast is not answering.');
  const unchecked = checks.filter(({ source }) => source.problem || source.overdue);
  return [...Map.groupBy(unchecked, reason)].map(([why, group]) => {
    const what = group.length === checks.length ? 'anything' : new Intl.ListFormat('en').format(group.map(({ about }) => about));
    return item('unknown', `unchecked ${why}`, `Cannot check ${what}`, foreign(why));
  });
}

/** One item for each check that is down, with all the nodes on which it is. */
function healthItems(health, { nodes }) {
  const down = health.flatMap(({ node, checks }) => checks.filter(({ up }) => !up).map((check) => ({ node, ...check })));
  const reported = (name) => nodes.value?.some((node) => node.name === name && !node.healthy);
  return [
    ...[...Map.groupBy(down, ({ name }) => name)].map(([name, failures]) => {
      const { failure = `${words(name)} fails`, effect } = CHECKS[name] ?? {};
      const details = [...new Set(failures.map(({ detail }) => detail ?? effect))];
      const where = [failures.length === 1 ? ' on node ' : ' on nodes ', joined(failures.map(({ node }) => foreign(node)))];
      return item('act', `check ${name}`, toNodes(failure, where), joined(details.map(foreign), ' '));
    }),
    ...health
      .filter(({ node, answered }) => !answered && !reported(node))
      .map(({ node, detail }) =>
        item('act', `silent ${node}`, toNodes('Node ', foreign(node), ' does not answer'),
          foreign(detail ?? 'Its replicas cannot be used.'))),
  ];
}

function nodeItem({ name, healthy, circuit, draining, replicas }) {
  const about = (level, what, why) => item(level, `node ${name}`, toNodes(what), why);
  if (!healthy) {
    return about('act', ['Node ', foreign(name), ' is unhealthy'], 'It has stopped, or sends no heartbeats. Its replicas cannot be used.');
  }
  if (circuit !== 'closed') return about('watch', ['The circuit to ', foreign(name), ' is open'], 'Calls to it have failed.');
  return draining && about('watch', ['Node ', foreign(name), ' is draining'], `It has ${count(replicas, 'replica')} left.`);
}

function diskItem(activity) {
  const disk = diskOf(activity);
  return disk && disk.free < disk.size * LOW_DISK &&
    item('watch', `disk ${activity.node}`, toNodes('Node ', foreign(activity.node), ' is low on disk'),
      `${bytes(disk.free)} of ${bytes(disk.size)} is free.`);
}

function atRiskItems({ items, cut }) {
  const toList = (text, query) => link(href('/repositories/at-risk', query), text);
  const groups = [...Map.groupBy(items, severity)].flatMap(([{ label, level, plural, unreadable }, losses]) =>
    losses.length <= MOST_NAMED && !cut
      ? losses.map((loss) =>
        item(level, `repository ${loss.repository_id}`, repositoryLink(loss.repository_id, loss.relative_path), shortfall(loss)))
      : item(level, label,
        toList(`${cut ? 'At least ' : ''}${count(losses.length, `repository ${label}`, `repositories ${plural}`)}`,
          { unreadable: unreadable && 'yes' }),
        unusableOn(losses)));
  return [...groups, cut && item('unknown', 'more at risk', toList('More repositories are at risk'), 'Some of them may take no writes.')];
}

function unusableOn(losses) {
  const unusable = losses.flatMap(({ replicas }) => replicas.filter(({ current, healthy }) => !current || !healthy));
  const nodes = [...new Set(unusable.map(({ node }) => node))].sort();
  return nodes.length > 0 ? ['Replicas on ', joined(nodes.map(foreign)), ' cannot be used.'] : 'They have too few replicas.';
}

/** Holdfast learns of some damage only when a read meets it. */
function probesOfOwnRepositories(atRisk) {
  const ids = session.caller.repository_ids ?? [];
  const knownUnreadable = (id) => atRisk.value?.items.some((loss) => loss.repository_id === id && loss.current_replicas === 0);
  return (ids.length > MOST_PROBED ? [] : ids)
    .filter((id) => !knownUnreadable(id))
    .map((id) => ({ id, source: watch(get, `/repositories/${id}/commits/HEAD`, {}, { every: 15_000, patience: 10_000 }) }));
}

/** A repository that is deleted or has no commit answers 404. */
function probeItem({ id, source: { problem, overdue } }) {
  const about = (level, ...why) => item(level, `repository ${id}`, repositoryLink(id, watchName(id).value ?? `Repository ${id}`), why);
  if (problem?.status >= 500) return about('act', 'It cannot be read. ', foreign(explanation(problem)));
  if (problem && problem.status !== 404) return about('unknown', 'It could not be checked. ', foreign(explanation(problem)));
  return overdue && about('unknown', 'A read of it is not being answered.');
}

/** A job without a cause has not failed: it only waits for its time. */
function jobItems({ reason, dead, pending }) {
  const jobs = (level, amount, state) =>
    item(level, `${state} ${reason}`, link(href('/jobs', { reason }), count(amount, `${state} job`)), CAUSES[reason]);
  return [dead > 0 && jobs('act', dead, 'dead'), pending > 0 && reason && jobs('watch', pending, 'waiting')];
}

function webhookItem(webhook) {
  const { id, state } = webhook;
  return ['failing', 'behind'].includes(state) &&
    item(state === 'behind' ? 'act' : 'watch', `webhook ${id}`, link(href('/webhooks'), `Webhook ${id} is ${state}`), trouble(webhook));
}

function migrationItem(migration) {
  const { id, state, tightening, hold, last_error: error } = migration;
  const about = (level, verb, why) =>
    item(level, `migration ${id}`, link(href(`/migrations/${id}`), 'Migration of ', subject(migration), ` ${verb}`), why);
  if (state === 'failed') return about('act', 'has failed', foreign(error));
  if (state === 'finalized' && tightening === 'failed') return about('act', 'could not tighten', foreign(error));
  return hold && about('watch', 'is held', [`${words(hold.signal)}: `, foreign(hold.detail)]);
}
