// One commit: what it is, what keeps it from being pruned, and what it changes.

import { find, get, page } from '../api.js';
import { h } from '../dom.js';
import { number } from '../format.js';
import { CONSTANT, COSTLY, watch } from '../live.js';
import {
  aside, badge, card, commitLink, empty, facts, foreign, joined, link, loaded, muted, pager, sha, table, time,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { logLink, subjectOf } from './branches.js';
import { ownersOf, pinLink, pinState } from './pins.js';
import { namedRepository } from './repositories.js';

const MOST_PARENTS = 10;
const KEEPERS_OF_A_KIND = 10;

/** With more files than this on the page, their patches start folded. */
const MOST_UNFOLDED = 5;
const LINE_KINDS = { '+': 'good', '-': 'bad', '@': 'busy' };

export function commit(repository, { rev = 'HEAD' }) {
  const { id, path, generation } = repository;
  const source = watch(get, `${path}/commits/${encodeURIComponent(rev)}`, {}, { ...COSTLY, version: generation });
  if (source.problem?.status === 404) return card('Commit', null, notFound(repository, rev));
  const found = source.value?.sha;
  return [
    card('Commit', found && logLink(id, found, 'Log from here'), loaded(source, (value) => details(id, value), 'body')),
    found && keepersCard(repository, found),
    found && changesCard(repository, found),
  ];
}

function notFound({ id, path }, rev) {
  const pin = /^[0-9a-f]{40}$/i.test(rev) && watch(find, `${path}/pins/${rev}`).value;
  return empty('This repository has no commit ', h('code', {}, foreign(rev)), '. It never had it, or has pruned it.',
    pin && [' There is a pin for it: ', pinLink(id, pin.sha), '.']);
}

function details(id, { sha: name, parents, author, committer, message, truncated }) {
  const person = ({ name, email, date }) => [foreign(name), muted(' ', foreign(`<${email}>`), ', ', time(date))];
  const rest = message.trim().split('\n').slice(1).join('\n').trim();
  return [
    h('h3', {}, foreign(subjectOf(message))),
    rest && h('pre', { class: 'prose', dir: 'auto' }, rest, truncated && '…'),
    facts({
      SHA: h('code', {}, foreign(name)),
      [parents.length > 1 ? 'Parents' : 'Parent']: parents.length === 0
        ? muted('None')
        : [joined(parents.slice(0, MOST_PARENTS).map((parent) => commitLink(id, parent))), parents.length > MOST_PARENTS && ', …'],
      Author: person(author),
      Committer: JSON.stringify(author) !== JSON.stringify(committer) && person(committer),
    }),
  ];
}

function keepersCard({ id, path, generation }, commit) {
  const query = { limit: KEEPERS_OF_A_KIND, cursor: cursor('keepers') };
  const source = watch(page, `${path}/commits/${commit}/retained-by`, query, { ...COSTLY, version: generation });
  // The commit's own pin comes first, although the API may list it after many pins of descendants.
  const own = watch(find, `${path}/pins/${commit}`, {}, { ...COSTLY, version: generation }).value;
  const ownFirst = (pins) => [
    ...(own && !query.cursor ? [{ ...own, repository_id: id }] : []),
    ...pins.filter((pin) => !own || pin.sha !== commit || pin.repository_id !== id),
  ];
  const nothing = query.cursor
    ? 'Nothing else keeps it.'
    : 'No ref, pin or recent ref change keeps this commit. Housekeeping removes it once its grace period is over.';
  return card('What keeps it', muted('Whatever points at it, or at a descendant'),
    loaded(source, ({ items, next }) => [
      table(keepers(id, { ...items, pins: ownFirst(items.pins) }), (keeper) => keeper.key, {
        'Kept by': (keeper) => keeper.name,
        Kind: (keeper) => keeper.kind,
        'Points at': (keeper) => (keeper.sha === commit ? muted('This commit') : commitLink(id, keeper.sha)),
        Details: (keeper) => keeper.details,
      }, nothing),
      pager('keepers', next),
    ]));
}

const keepers = (id, { refs, pins, log_entries: changes }) => [
  ...refs.map(({ name, sha: target }) => ({
    key: name,
    kind: { heads: 'Branch', tags: 'Tag' }[name.split('/')[1]] ?? 'Ref',
    name: logLink(id, name),
    sha: target,
  })),
  ...pins.map((pin) => ({
    key: `${pin.repository_id} ${pin.sha}`,
    kind: ['Pin ', pinState(pin)],
    name: [
      pin.state === 'released' ? sha(pin.sha) : pinLink(pin.repository_id, pin.sha),
      pin.repository_id !== id && aside('in ', namedRepository(pin.repository_id)),
    ],
    sha: pin.sha,
    details: ownersOf(pin.repository_id, pin),
  })),
  ...changes.map((change) => ({
    key: `${change.generation} ${change.step}`,
    kind: 'Former value',
    name: link(href(`/repositories/${id}/history`, { ref: change.name }), foreign(change.name)),
    sha: change.old_sha,
    details: muted(change.new_sha ? 'Moved ' : 'Deleted ', time(change.at), ' by ', foreign(change.actor),
      '. This lasts only for the grace period.'),
  })),
];

const changesCard = ({ path }, commit) =>
  card('Changes', muted('Against its first parent'),
    loaded(watch(page, `${path}/changes`, { to: commit, patch: true, cursor: cursor('files') }, CONSTANT), ({ items, next }) => [
      items.length === 0 && empty('It changes no file.'),
      items.map((change) => fileOf(change, items.length <= MOST_UNFOLDED)),
      pager('files', next),
    ]));

function fileOf(change, unfolded) {
  const { path, old_path: old, status, additions, deletions, binary, patch, patch_truncated: cut } = change;
  return h('details', { class: 'file', key: `${change.encoded_path} ${change.new_sha}`, open: unfolded },
    h('summary', {},
      h('code', {}, status === 'renamed' && [foreign(old), ' → '], foreign(path)), ' ', badge(status), ' ',
      h('span', { class: 'muted whole' }, binary ? 'binary' : additions !== null && `+${number(additions)} −${number(deletions)}`)),
    patch
      ? h('pre', { class: 'patch', tabindex: 0 }, h('div', {}, coloured(patch)))
      : !cut && empty(binary ? 'A binary file has no patch.' : 'No line has changed.'),
    cut && empty('The patch is too long to show in full.'));
}

/** Neighbouring lines of one kind share an element, so that a long patch stays cheap to draw. */
function coloured(patch) {
  const runs = [];
  for (const line of patch.slice(Math.max(0, patch.search(/^@@/m))).split(/(?<=\n)/)) {
    const kind = LINE_KINDS[line[0]] ?? '';
    if (runs.at(-1)?.kind === kind) runs.at(-1).text += line;
    else runs.push({ kind, text: line });
  }
  return runs.map(({ kind, text }) => h('div', { class: kind }, text));
}
