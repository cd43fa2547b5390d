import { ask, reveal } from '../actions.js';
import { all, call, find, get, page } from '../api.js';
import { h } from '../dom.js';
import { number, typedList, words } from '../format.js';
import { watch } from '../live.js';
import { badge, button, card, choice, field, foreign, heading, joined, muted, pagedTable, time } from '../parts.js';
import { cursor } from '../route.js';
import { namedRepository } from './repositories.js';

const MOST_LISTED = 3;
const SCOPES = {
  read: 'Fetches, and reads everything about its repositories.',
  push: 'Also pushes, commits and merges.',
  write: 'Also pins, writes notes, and changes refs directly.',
  admin: 'Also manages its repositories. Without a limit, it manages the whole installation.',
};

export const tokens = () => [
  heading('Tokens', 'The admin token from the nodes’ settings is not listed, and cannot be revoked here.',
    button('Issue a token', issue, { class: 'primary' })),
  card('Issued tokens', null,
    pagedTable(watch(page, '/tokens', { cursor: cursor('tokens') }), 'tokens', (token) => token.id, {
      Name: (token) => [h('strong', {}, foreign(token.name)), muted(` #${token.id}`)],
      Scope: (token) => words(token.scope),
      Repositories: (token) => repositoriesOf(token.repository_ids),
      Refs: (token) => fewOf(token.refs, (pattern) => h('code', {}, foreign(pattern))),
      Issued: (token) => time(token.created_at),
      Expires: ({ expires_at: expiry }) => (!expiry ? muted('Never') : Date.parse(expiry) < Date.now() ? badge('expired') : time(expiry)),
      Actions: (token) => button('Revoke', () => revoke(token), { 'aria-label': `Revoke ${token.name}` }),
    }, 'No token has been issued.')),
];

/** The start of a list that limits something. Null is no limit. */
export const fewOf = (items, render) =>
  items === null
    ? muted('All')
    : [
      joined(items.slice(0, MOST_LISTED).map(render)),
      items.length > MOST_LISTED && muted(` and ${number(items.length - MOST_LISTED)} more`),
    ];

export const repositoriesOf = (ids) => fewOf(ids, (id) => namedRepository(id));

export const repositoriesField = () =>
  field('Repositories', { name: 'repository_ids', placeholder: 'all' }, 'IDs or whole names, with commas between them.');

/** The IDs for what was typed into `repositoriesField`, or null for all. Each is looked up, so a slip is refused. */
export async function repositoryIds(text) {
  const entries = text.split(',').map((entry) => entry.trim()).filter(Boolean);
  if (entries.length === 0 && text.trim()) throw new Error('“Repositories” names no repository. Leave it empty for all of them.');
  const lookUp = (entry) => (/^#?\d+$/.test(entry) ? get(`/repositories/${entry.replace('#', '')}`) : repositoryNamed(entry));
  return entries.length === 0 ? null : (await Promise.all(entries.map(lookUp))).map(({ id }) => id);
}

/** Each virtual storage has names of its own, so a name that several of them have is refused. */
async function repositoryNamed(name) {
  const storages = new Set((await all('/nodes')).map((node) => node.virtual_storage));
  const inStorage = (storage) => find('/repositories/lookup', { relative_path: name, virtual_storage: storage });
  const found = (await Promise.all([...storages].map(inStorage))).filter(Boolean);
  if (found.length === 0) throw new Error(`No repository is named “${name}”.`);
  if (found.length > 1) throw new Error(`Several virtual storages have a repository named “${name}”. Give its ID.`);
  return found[0];
}

const issue = () =>
  ask({
    title: 'Issue a token',
    text: 'Its name is recorded with every change of a ref that it makes.',
    fields: [
      field('Name', { name: 'name', required: true }),
      choice('Scope', 'scope', Object.entries(SCOPES).map(([scope, meaning]) => [scope, words(scope), meaning]), 'read'),
      repositoriesField(),
      field('Refs that it may change', { name: 'refs', placeholder: 'all' }, 'Patterns such as refs/heads/ci/*, with commas between them.'),
      field('Days until it expires', { name: 'ttl_seconds', type: 'number', min: 1, max: 36_500, placeholder: 'never' }),
    ],
    confirm: 'Issue',
  }, async ({ name, scope, repository_ids: repositories, refs, ttl_seconds: days }) => {
    const { body } = await call('POST', '/tokens', {
      body: {
        name: name.trim(),
        scope,
        repository_ids: await repositoryIds(repositories),
        refs: refs.trim() ? typedList(refs) : null,
        ttl_seconds: days ? days * 86_400 : null,
      },
    });
    reveal(['The token ', foreign(body.name)], 'Token', body.token);
    return 'The token is issued.';
  });

const revoke = ({ id, name }) =>
  ask({
    title: ['Revoke ', foreign(name), '?'],
    text: 'Whatever uses this token stops working. That cannot be undone.',
    confirm: 'Revoke',
    danger: true,
  }, async () => {
    await call('DELETE', `/tokens/${id}`);
    return 'The token is revoked.';
  });
