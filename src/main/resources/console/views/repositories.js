// The lists of repositories, and the links to one.

import { ask } from '../actions.js';
import { call, find, page } from '../api.js';
import { bytes } from '../format.js';
import { watch } from '../live.js';
import { badge, button, card, field, filter, foreign, heading, link, muted, pagedTable, repositoryLink, tabs, time } from '../parts.js';
import { cursor, here, href } from '../route.js';
import { session } from '../session.js';

/** A search reads every name, so it is repeated less often than a list. */
export const SEARCH = { every: 15_000, patience: 5000 };

export const repositoriesHeading = () => [
  heading('Repositories'),
  tabs('Lists', [['All', '/repositories'], ['At risk', '/repositories/at-risk'], session.isAdmin && ['Deleted', '/repositories/deleted']]),
];

export function repositories({ name, virtual_storage: storage, sort }) {
  const query = { search: name, virtual_storage: storage, all_storages: !storage, sort, cursor: cursor('repositories') };
  const tools = [
    filter('repositories', { name: 'Name or ID', virtual_storage: 'Virtual storage' }, { virtual_storage: 'all' }),
    link(here({ sort: !sort && 'size', repositories: null }), sort ? 'Sort by name' : 'Largest first'),
  ];
  return [
    repositoriesHeading(),
    card(sort ? 'By size' : 'By name', tools,
      repositoryTable(watch(page, '/repositories', query, name || sort ? SEARCH : {}), 'repositories',
        name || storage ? 'No repository matches.' : 'There is no repository that this token can see.')),
  ];
}

export const repositoryTable = (source, list, whenEmpty) =>
  pagedTable(source, list, (repository) => repository.id, {
    Name: ({ id, relative_path: name, keep_around_mode: mode }) =>
      [repositoryLink(id, name), mode === 'paused' && [' ', badge('keep-around paused', 'warn')]],
    ID: (repository) => repository.id,
    'Virtual storage': (repository) => foreign(repository.virtual_storage),
    Size: (repository) => bytes(repository.size_bytes),
    'Last write': ({ pushed_at: pushed }) => (pushed ? time(pushed) : muted('Never')),
  }, whenEmpty);

export function deletedRepositories({ name }) {
  const query = { deleted: true, all_storages: true, search: name, cursor: cursor('deleted') };
  const source = watch(page, '/repositories', query, name ? SEARCH : {});
  return [
    repositoriesHeading(),
    card('Deleted repositories', filter('deleted', { name: 'Name or ID' }),
      deletedTable(source, name ? 'No deleted repository matches.' : 'No deleted repository is left on any disk.')),
  ];
}

export function deletedTable(source, whenEmpty) {
  const undoable = (repository) => Date.parse(repository.remove_at) > Date.now();
  return pagedTable(source, 'deleted', (repository) => repository.id, {
    Name: (repository) => foreign(repository.relative_path),
    ID: (repository) => repository.id,
    'Virtual storage': (repository) => foreign(repository.virtual_storage),
    Size: (repository) => bytes(repository.size_bytes),
    Deleted: (repository) => time(repository.deleted_at),
    'Gone for good': (repository) => (undoable(repository) ? time(repository.remove_at) : muted('Being removed')),
    Actions: (repository) => undoable(repository) &&
      button('Bring back', () => undelete(repository), { 'aria-label': `Bring back ${repository.relative_path}` }),
  }, whenEmpty);
}

const undelete = ({ id, relative_path: old }) =>
  ask({
    title: ['Bring back ', foreign(old), '?'],
    text: 'It returns with its ID, its refs, its pins and its rules.',
    fields: session.isUnlimitedAdmin &&
      field('Name', { name: 'relative_path', value: old, required: true }, 'Change it if another repository has taken the name.'),
    confirm: 'Bring back',
  }, async ({ relative_path: name = old }) => {
    const { body } = await call('POST', `/repositories/${id}/undelete`, { body: name === old ? {} : { relative_path: name.trim() } });
    return [link(href(`/repositories/${id}`), foreign(body.relative_path)), ' is back.'];
  });

const nameAt = async (path, query, signal) => (await find(path, query, signal))?.relative_path ?? null;

/** A repository's name, or null if it is deleted or hidden from this token. A long list needs many, so each is seldom read. */
export const watchName = (id) => watch(nameAt, `/repositories/${id}`, {}, { every: 30_000, patience: 5000 });

/** A link to a repository of which only the ID is known. */
export function namedRepository(id) {
  const { value: name } = watchName(id);
  if (name !== null) return repositoryLink(id, name ?? `Repository ${id}`);
  return muted(`${id} (${session.caller.repository_ids?.includes(id) === false ? 'not visible' : 'deleted'})`);
}
