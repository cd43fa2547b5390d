// The results of the search box. Each part says how far it has looked, so that "nothing" is never more than is known.

import { find, page } from '../api.js';
import { h } from '../dom.js';
import { count } from '../format.js';
import { watch } from '../live.js';
import {
  card, commitHref, commitLink, explanation, foreign, heading, joined, link, loaded, note, pager, repositoryLink, table,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';
import { causeOf, jobLink, stateOf } from './jobs.js';
import { pinHref } from './pins.js';
import { SEARCH, deletedTable, repositoryTable } from './repositories.js';

const SHA = /^[0-9a-f]{7,40}$/i;

/** If the token sees no more repositories than this, a SHA is looked for among all the commits of each. */
const MOST_READ = 20;

/** How many empty pages of `GET /revisions` are passed over before the user is asked whether to go on. */
const MOST_EMPTY_PAGES = 10;
const SELDOM = { every: 60_000, patience: 20_000 };

export function search({ q = '', in: within }) {
  if (!q) return heading('Search', 'Type a part of a repository’s name, an ID, a branch, a tag or a SHA into the search box.');
  const named = (list, more) => watch(page, '/repositories', { search: q, cursor: cursor(list), ...more }, SEARCH);
  const deleted = session.isAdmin && named('deleted', { deleted: true });
  const job = /^\d{1,15}$/.test(q) && watch(find, `/jobs/${q}`);
  const live = named('repositories');
  const cards = [
    card('Repositories', null, repositoryTable(live, 'repositories', 'No repository has that in its name, or as its ID.')),
    revisionsCard(q, /^\d+$/.test(within) && within),
  ];
  return [
    heading(['Search for “', foreign(q), '”']),
    live.value?.items.length === 0 ? cards.reverse() : cards,
    (deleted.value?.items.length > 0 || deleted.problem?.status >= 429) && card('Deleted repositories', null, deletedTable(deleted)),
    job.value && card('Jobs', null,
      loaded(job, (found) => table([found], ({ id }) => id, { Job: jobLink, State: stateOf, Cause: causeOf }))),
  ];
}

async function indexedMatches(path, query, signal) {
  let found = await page(path, query, signal);
  for (let passed = 0; found.items.length === 0 && found.next && passed < MOST_EMPTY_PAGES; passed++) {
    found = await page(path, { ...query, cursor: found.next }, signal);
  }
  return found;
}

/** Asks replicas for the commit: those of all repositories if there are few, or else those of the one `within`. */
async function storedCommits(path, { rev, within }, signal) {
  const { items, next } = await page(path, { all_storages: true, limit: MOST_READ }, signal);
  const repositories = next ? [within && (await find(`${path}/${within}`, {}, signal))].filter(Boolean) : items;
  const reads = repositories.map((repository) =>
    find(`${path}/${repository.id}/commits/${rev}`, {}, signal)
      .then((commit) => ({ repository, commit }), (problem) => ({ repository, problem })));
  return { everywhere: !next, reads: await Promise.all(reads) };
}

function revisionsCard(rev, within) {
  const indexed = watch(indexedMatches, '/revisions', { rev, cursor: cursor('revisions') }, SELDOM);
  const stored = SHA.test(rev) && !cursor('revisions') && watch(storedCommits, '/repositories', { rev, within }, SELDOM);
  const reads = stored.value?.reads ?? [];
  const nothing = SHA.test(rev) ? 'No commit or ref was found' : 'No branch, tag or other ref of that whole name was found';
  return card('Commits and refs', null,
    loaded(indexed, ({ items, next }) => [
      table(rows(items, reads), (row) => row.key, {
        Found: (row) => row.found,
        As: (row) => row.as,
        Repository: (row) => repositoryLink(row.id, row.name),
      }, stored.pending ? 'Loading…' : `${nothing}${next ? ' so far' : ''}.`),
      pager('revisions', next),
    ]),
    stored && !stored.pending && limits(stored, reads));
}

function rows(matches, reads) {
  const indexed = matches.flatMap(({ repository_id: id, relative_path: name, refs, pins, logged }) => [
    ...refs.map((ref) => ({
      id,
      name,
      key: `${id} ${ref}`,
      found: link(commitHref(id, ref), foreign(ref)),
      as: { heads: 'A branch', tags: 'A tag' }[ref.split('/')[1]] ?? 'A ref',
    })),
    ...[...new Set([...pins, ...logged])].map((commit) => ({
      id,
      name,
      key: `${id} ${commit}`,
      found: commitLink(id, commit),
      as: joined([
        pins.includes(commit) && link(pinHref(id, commit), 'Pinned'),
        logged.includes(commit) && link(href(`/repositories/${id}/history`), 'In the ref history'),
      ].filter(Boolean), ' · '),
    })),
  ]);
  const read = reads.filter(({ commit }) => commit).map(({ repository: { id, relative_path: name }, commit }) =>
    ({ id, name, key: `${id} ${commit.sha}`, found: commitLink(id, commit.sha), as: 'A commit' }));
  return [...indexed, ...read.filter(({ key }) => !indexed.some((row) => row.key === key))];
}

function limits({ value, problem }, reads) {
  const failures = reads.filter((read) => read.problem).map(({ repository, problem: failure }) =>
    note('warn', 'Could not look in ', repositoryLink(repository.id, repository.relative_path), '. ', foreign(explanation(failure))));
  const reach = value?.everywhere
    ? `This looked among all commits of ${count(reads.length - failures.length, 'repository', 'repositories')}.`
    : [
      'This looked at pins and at each repository’s last 100 ref changes',
      reads.filter((read) => !read.problem).map(({ repository }) => [', and among all commits of ', foreign(repository.relative_path)]),
      '. To look among all commits of a repository, search from one of its pages.',
    ];
  return h('div', { class: 'body footer' }, problem && note('warn', explanation(problem)), failures, h('p', { class: 'muted' }, reach));
}
