// A repository's branches, its tags, and the log of one of them.

import { page } from '../api.js';
import { COSTLY, watch } from '../live.js';
import { badge, card, commitHref, commitLink, empty, filter, foreign, link, muted, pagedTable, sha, time } from '../parts.js';
import { cursor, href } from '../route.js';

const MOST_OF_A_SUBJECT = 200;

export function subjectOf(message) {
  const [line] = message.trimStart().split('\n', 1);
  return line.length > MOST_OF_A_SUBJECT ? `${line.slice(0, MOST_OF_A_SUBJECT)}…` : line || '(no message)';
}

export const logLink = (id, ref, name = ref) => link(href(`/repositories/${id}/log`, { rev: ref }), foreign(name));

const watchPage = ({ path, generation }, below, list, query) =>
  watch(page, path + below, { ...query, cursor: cursor(list) }, { ...COSTLY, version: generation });

export function branches(repository, { prefix }) {
  const { id, default_branch: main } = repository;
  return card('Branches', filter('branches', { prefix: 'Name starts with' }),
    pagedTable(watchPage(repository, '/branches', 'branches', { prefix }), 'branches', (branch) => branch.name, {
      Branch: ({ name }) => [logLink(id, `refs/heads/${name}`, name), name === main && [' ', badge('default')]],
      Commit: (branch) => commitLink(id, branch.sha),
      Subject: ({ commit }) => commit && foreign(subjectOf(commit.message)),
      Committed: ({ commit }) => commit && time(commit.committer.date),
    }, prefix ? 'No branch starts with that. Letter case counts.' : 'There is no branch.'));
}

export function tags(repository, { prefix }) {
  const { id } = repository;
  return card('Tags', filter('tags', { prefix: 'Name starts with' }),
    pagedTable(watchPage(repository, '/tags', 'tags', { prefix }), 'tags', (tag) => tag.name, {
      Tag: ({ name, commit_sha: commit }) => (commit ? logLink(id, `refs/tags/${name}`, name) : foreign(name)),
      Commit: (tag) => (tag.commit_sha ? commitLink(id, tag.commit_sha) : [sha(tag.sha), muted(' is no commit')]),
      Message: ({ message }) => message && foreign(subjectOf(message)),
      Tagged: ({ tagger }) => tagger && time(tagger.date),
    }, prefix ? 'No tag starts with that. Letter case counts.' : 'There is no tag.'));
}

export function log(repository, { rev }) {
  const { id, default_branch: main } = repository;
  const source = watchPage(repository, '/commits', 'log', { rev });
  const absent = rev ? 'No branch, tag or commit has that name.' : ['The default branch ', foreign(main), ' has no commit yet.'];
  return card('Log', filter('log', { rev: 'Branch, tag or SHA' }, { rev: main }),
    source.problem?.status === 404
      ? empty(absent)
      : pagedTable(source, 'log', (commit) => commit.sha, {
        Subject: ({ sha: commit, message, parents }) =>
          [link(commitHref(id, commit), foreign(subjectOf(message))), parents.length > 1 && [' ', badge('merge')]],
        Commit: (commit) => sha(commit.sha),
        Author: (commit) => foreign(commit.author.name),
        Committed: (commit) => time(commit.committer.date),
      }, absent));
}
