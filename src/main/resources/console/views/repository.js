import { announce, ask } from '../actions.js';
import { call, get, page, search } from '../api.js';
import { h } from '../dom.js';
import { number, words } from '../format.js';
import { modeChoice } from '../modes.js';
import {
  badge, button, card, facts, field, filter, foreign, heading, link, muted, pager, repositoryLink, sha, table, time,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';

const OWNERS_SHOWN = 5;

export async function repository({ owner, ref }, id) {
  const path = `/repositories/${id}`;
  const [{ body, headers }, settings, replicas, pins, changes] = await Promise.all([
    call('GET', path),
    get('/settings'),
    get(`${path}/replicas`),
    search(`${path}/pins`, { owner, cursor: cursor('pins') }),
    search(`${path}/ref-changes`, { ref: ref && fullName(ref), cursor: cursor('changes') }),
  ]);
  // A dialog keeps the ETag of the moment it opened, so it never overwrites a change that its user has not seen.
  const change = (fields) =>
    call('PATCH', path, { body: fields, headers: { 'If-Match': headers.get('ETag') } }).catch(explainConflict);
  return [
    heading(foreign(body.relative_path), `Repository ${body.id}`,
      session.isAdmin && [
        session.isUnlimitedAdmin && button('Rename', () => rename(body, change)),
        button('Keep-around mode', () => chooseMode(body, change)),
      ]),
    card('Details', null,
      h('div', { class: 'body' },
        cloneUrl('Clone URL', body.clone_url),
        cloneUrl('Stable clone URL', body.stable_clone_url),
        facts({
          'Virtual storage': foreign(body.virtual_storage),
          'Default branch': foreign(body.default_branch),
          Generation: number(body.generation),
          'Replication factor': body.replication_factor,
          'Keep-around': effectiveMode(body.keep_around_mode, settings.keep_around_mode),
          'Replica path': h('code', {}, foreign(body.replica_path)),
        }))),
    replicasCard(replicas),
    pinsCard(pins, owner, path),
    historyCard(changes, ref),
  ];
}

const fullName = (ref) => (ref.startsWith('refs/') ? ref : `refs/heads/${ref}`);

function effectiveMode(own, installation) {
  return own && installation !== 'paused' ? words(own) : [words(installation), muted(' (installation)')];
}

function cloneUrl(label, url) {
  const copy = async ({ currentTarget }) => {
    try {
      await navigator.clipboard.writeText(url);
      announce(`${label} copied.`);
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP, except on localhost.
      getSelection().selectAllChildren(currentTarget.previousSibling);
      announce(`${label} selected. Copy it with the keyboard.`);
    }
  };
  return h('div', { class: 'copy' },
    muted(label), h('code', {}, url), button('Copy', copy, { 'aria-label': `Copy ${label}` }));
}

const replicasCard = (replicas) =>
  card('Replicas', null,
    table(replicas, (replica) => replica.node, {
      Node: (replica) => h('strong', {}, foreign(replica.node)),
      State: (replica) => [
        badge(replica.current ? 'current' : replica.state === 'sound' ? 'behind' : replica.state),
        !replica.healthy && badge('unreachable'),
        replica.primary && badge('primary'),
        !replica.assigned && badge('unassigned'),
      ],
      Generation: (replica) => (replica.generation < 0 ? muted('No copy') : number(replica.generation)),
      Verified: (replica) => (replica.verified_at ? time(replica.verified_at) : muted('Not yet')),
    }, 'This repository has no replica.'));

const ownership = ({ owner, source, expires_at: expiry }) =>
  h('div', {}, foreign(owner), muted(' from ', foreign(source), expiry && [', expires ', time(expiry)]));

/** A pin's first owners, with the one that was searched for among them, and a link if it has more. */
function ownersOf(pin, sought, path) {
  const shown = pin.owners.filter(({ owner }, place) => place < OWNERS_SHOWN || owner === sought);
  const more = pin.owners_truncated || shown.length < pin.owners.length;
  return [shown.map(ownership), more && link(href(`${path}/pins/${pin.sha}`), 'All owners')];
}

export async function pinOwners(query, id, commit) {
  const path = `/repositories/${id}`;
  const [{ relative_path: name }, { items, next }] = await Promise.all([
    get(path),
    page(`${path}/pins/${commit}/owners`, { cursor: cursor('owners') }),
  ]);
  return [
    heading(['Pin ', sha(commit)], ['In ', repositoryLink(id, name)]),
    card('Owners', null,
      table(items, ({ owner }) => owner, {
        Owner: ({ owner }) => foreign(owner),
        Source: ({ source }) => foreign(source),
        Expires: ({ expires_at: expiry }) => (expiry ? time(expiry) : muted('Never')),
      }, 'This pin has no more owners.'),
      pager('owners', next)),
  ];
}

const pinsCard = ({ items, next, refusal }, owner, path) =>
  card('Pins', filter('pins', { owner: 'Owner' }),
    table(items, (pin) => pin.sha, {
      Commit: (pin) => h('code', { class: 'whole' }, pin.sha),
      State: (pin) => badge(pin.state),
      Owners: (pin) => ownersOf(pin, owner, path),
    }, refusal ?? (owner ? 'This owner has no pins here. Give its whole name.' : 'No commit is pinned.')),
    pager('pins', next));

const historyCard = ({ items, next, refusal }, ref) =>
  card('Ref history', filter('changes', { ref: 'Branch or ref' }),
    table(items, (change) => `${change.generation} ${change.name}`, {
      Generation: (change) => number(change.generation),
      Ref: (change) => foreign(change.name),
      From: (change) => (change.old_sha ? sha(change.old_sha) : muted('Created')),
      To: (change) => (change.new_sha ? sha(change.new_sha) : muted('Deleted')),
      By: (change) => foreign(change.actor),
      When: (change) => time(change.at),
    }, refusal ?? (ref ? 'This ref has no history. Give its whole name.' : 'No ref has changed.')),
    pager('changes', next));

function explainConflict(problem) {
  if (problem.status === 412) {
    problem.message = `Someone else has changed this repository: close this and look again. ${problem.message}`;
  }
  throw problem;
}

const rename = (repository, change) =>
  ask({
    title: 'Rename repository',
    text: 'The clone URL follows the name, and the old one stops working. The stable clone URL stays.',
    fields: field('New name', { name: 'name', value: repository.relative_path, required: true }),
    confirm: 'Rename',
  }, async ({ name }) => {
    await change({ relative_path: name.trim() });
    return 'The repository is renamed.';
  });

const chooseMode = (repository, change) =>
  ask({
    title: 'Keep-around mode',
    text: 'A pause of the whole installation overrides this.',
    fields: modeChoice(['', 'retry', 'once', 'paused'], repository.keep_around_mode ?? ''),
    confirm: 'Save',
  }, async ({ mode }) => {
    await change({ keep_around_mode: mode || null });
    return 'The keep-around mode is saved.';
  });
