import { search } from '../api.js';
import { number } from '../format.js';
import { badge, card, filter, foreign, heading, muted, pager, repositoryLink, table } from '../parts.js';
import { cursor } from '../route.js';

export async function repositories({ prefix, virtual_storage }) {
  const query = { prefix, virtual_storage, cursor: cursor('repositories') };
  const { items, next, refusal } = await search('/repositories', query);
  const fields = filter('repositories',
    { prefix: 'Name starts with', virtual_storage: 'Virtual storage' },
    { virtual_storage: 'default' });
  return [
    heading('Repositories'),
    card('By name', fields,
      table(items, (repository) => repository.id, {
        Name: (repository) => repositoryLink(repository.id, repository.relative_path),
        ID: (repository) => repository.id,
        'Default branch': (repository) => foreign(repository.default_branch),
        Generation: (repository) => number(repository.generation),
        'Replication factor': (repository) => repository.replication_factor,
        'Keep-around': ({ keep_around_mode: mode }) => (mode ? badge(mode) : muted('Inherit')),
      }, refusal ?? (prefix ? 'No name starts with that. Letter case counts.' : 'There are no repositories here.')),
      pager('repositories', next)),
  ];
}
