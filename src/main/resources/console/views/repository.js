// The frame around every page of one repository, and its first page.

import { ask, copyable } from '../actions.js';
import { call, get, page } from '../api.js';
import { h } from '../dom.js';
import { bytes, number, words } from '../format.js';
import { watch } from '../live.js';
import { modeChoice } from '../modes.js';
import {
  badge, button, card, facts, field, foreign, heading, link, loaded, muted, note, table, tabs, time, unavailable,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';
import { replicaState } from './dataloss.js';
import { causeOf, jobButton, jobLink, stateOf } from './jobs.js';
import { namedRepository, repositoryTable } from './repositories.js';

const TABS = { Summary: '', Branches: '/branches', Tags: '/tags', Log: '/log', Pins: '/pins', 'Ref history': '/history' };
const DENIED = { create: 'creation', update: 'any update', force: 'forced update', delete: 'deletion' };

async function withEtag(path, query, signal) {
  const { body, headers } = await call('GET', path, { signal });
  return { ...body, path, etag: headers.get('ETag') };
}

/** Makes a view of `body(repository, query, ...parameters)`. `tab` is the tab that it belongs to, if it has none of its own. */
export const inRepository = (body, tab) => (query, id, ...parameters) => {
  const path = `/repositories/${id}`;
  const source = watch(withEtag, path);
  const replicas = watch(get, `${path}/replicas`);
  const repository = source.value;
  if (!repository) {
    const maybeDeleted = source.problem?.status === 404 && session.isAdmin;
    return [unavailable(source), maybeDeleted && link(href('/repositories/deleted', { name: id }), 'Look among the deleted repositories')];
  }
  return [
    heading(foreign(repository.relative_path), `Repository ${id}`,
      session.isAdmin && [
        session.isUnlimitedAdmin && button('Rename', () => rename(repository)),
        button('Keep-around mode', () => chooseMode(repository)),
      ]),
    replicas.value && warning(replicas.value),
    tabs('Repository', Object.entries(TABS).map(([title, below]) => [title, path + below]), tab && path + tab),
    h('div', { class: `page ${source.stale ? 'stale' : ''}`, key: 'body' }, body({ ...repository, replicas }, query, ...parameters)),
  ];
};

function warning(replicas) {
  const usable = replicas.filter(({ current, healthy }) => current && healthy);
  const voting = (list) => list.filter((replica) => replica.voting).length;
  const lost = replicas.filter((replica) => !usable.includes(replica)).map(({ node, healthy, state }) =>
    healthy
      ? [' The replica on ', foreign(node), ` is ${state === 'sound' ? 'behind' : state}.`]
      : [' Node ', foreign(node), ' is unhealthy.']);
  if (usable.length === 0) return note('bad', h('strong', {}, 'This repository cannot be read.'), lost);
  return voting(usable) <= voting(replicas) / 2 && note('bad', h('strong', {}, 'This repository takes no writes.'), lost);
}

async function unfinishedJobs(path, query, signal) {
  const pages = await Promise.all(['dead', 'pending', 'running'].map((state) => page(path, { ...query, state }, signal)));
  return [...new Map(pages.flatMap(({ items }) => items).map((job) => [job.id, job])).values()];
}

export const watchJobs = (id, kind) => watch(unfinishedJobs, '/jobs', { repository_id: id, kind });

export function summary(repository) {
  const { id, path, quota_bytes: quota } = repository;
  const jobs = watchJobs(id);
  // The replicas' states tell only of damage that has been met. A read finds out.
  const { problem } = watch(get, `${path}/commits/HEAD`, {}, { every: 15_000, patience: 10_000 });
  return [
    problem?.status >= 500 && note('bad', h('strong', {}, 'A read has just failed. '), foreign(problem.message)),
    card('Details', null,
      h('div', { class: 'body' },
        copyable('Clone URL', repository.clone_url),
        copyable('Stable clone URL', repository.stable_clone_url),
        facts({
          Size: [bytes(repository.size_bytes), quota !== null && muted(` of ${bytes(quota)}`)],
          'Default branch': link(href(`${path}/log`), foreign(repository.default_branch)),
          'Last write': repository.pushed_at ? time(repository.pushed_at) : muted('Never'),
          Created: time(repository.created_at),
          Expires: repository.expires_at && time(repository.expires_at),
          'Forked from': repository.forked_from && namedRepository(repository.forked_from),
          'Keep-around': effectiveMode(repository.keep_around_mode, watch(get, '/settings').value?.keep_around_mode),
          'Virtual storage': foreign(repository.virtual_storage),
          Generation: number(repository.generation),
          'Replication factor': repository.replication_factor,
          'Replica path': h('code', {}, foreign(repository.replica_path)),
        }))),
    jobs.value?.length !== 0 && !jobs.pending && jobsCard(jobs),
    replicasCard(repository.replicas),
    rulesCard(watch(get, `${path}/rules`)),
    card('Forks', null,
      repositoryTable(watch(page, `${path}/forks`, { cursor: cursor('forks') }), 'forks', 'It has no fork that this token can see.')),
  ];
}

function effectiveMode(own, installation) {
  if (!installation) return muted('Unknown');
  return own && installation !== 'paused' ? words(own) : [words(installation), muted(' (installation)')];
}

const jobsCard = (source) =>
  card('Unfinished jobs', null,
    loaded(source, (jobs) => table(jobs, (job) => job.id, {
      Job: jobLink,
      State: stateOf,
      Cause: causeOf,
      Actions: session.isAdmin && jobButton,
    })));

const replicasCard = (source) =>
  card('Replicas', null,
    loaded(source, (replicas) => table(replicas, (replica) => replica.node, {
      Node: (replica) => h('strong', {}, foreign(replica.node)),
      State: (replica) => [replicaState(replica), replica.primary && badge('primary'), !replica.assigned && badge('unassigned')],
      Generation: (replica) => (replica.generation < 0 ? muted('No copy') : number(replica.generation)),
      Verified: (replica) => (replica.verified_at ? time(replica.verified_at) : muted('Not yet')),
    }, 'This repository has no replica.')));

const rulesCard = (source) =>
  card('Rules', null,
    loaded(source, (rules) => table(rules, (rule) => rule.pattern, {
      Refs: (rule) => h('code', {}, foreign(rule.pattern)),
      Refuses: ({ deny }) => (deny.length > 0 ? words(deny.map((kind) => DENIED[kind]).join(', ')) : muted('Nothing')),
      'Except from': ({ unless_scope: scope }) => (scope ? `Tokens with at least the scope ${scope}` : muted('Nobody')),
      'Shown to Git': ({ hidden }) => (hidden ? 'No' : 'Yes'),
    }, 'No rule restricts its refs.')));

/** A dialog keeps the ETag of the moment it opened, so it never overwrites a change that its user has not seen. */
const change = ({ path, etag }, fields) =>
  call('PATCH', path, { body: fields, headers: { 'If-Match': etag } }).catch((problem) => {
    if (problem.status === 412) problem.message = 'Someone else has changed this repository. Close this, and look again.';
    throw problem;
  });

const rename = (repository) =>
  ask({
    title: 'Rename repository',
    text: 'The clone URL follows the name, and the old one stops working. The stable clone URL stays.',
    fields: field('New name', { name: 'relative_path', value: repository.relative_path, required: true }),
    confirm: 'Rename',
  }, async ({ relative_path: name }) => {
    await change(repository, { relative_path: name.trim() });
    return 'The repository is renamed.';
  });

const chooseMode = (repository) =>
  ask({
    title: 'Keep-around mode',
    text: 'A pause of the whole installation overrides this.',
    fields: modeChoice(['', 'retry', 'once', 'paused'], repository.keep_around_mode ?? ''),
    confirm: 'Save',
  }, async ({ mode }) => {
    await change(repository, { keep_around_mode: mode || null });
    return 'The keep-around mode is saved.';
  });
