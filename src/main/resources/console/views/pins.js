// A repository's pins, and one pin with all its owners.

import { get, page } from '../api.js';
import { h } from '../dom.js';
import { watch } from '../live.js';
import {
  aside, badge, card, commitHref, empty, facts, filter, foreign, link, loaded, muted, note, pagedTable, sha, time,
} from '../parts.js';
import { cursor, href } from '../route.js';
import { session } from '../session.js';
import { CAUSES, errorOf, hasFailed, jobButton, jobLink } from './jobs.js';
import { watchJobs } from './repository.js';

const OWNERS_SHOWN = 5;
const MISSING = 'The repository does not have this commit. It is kept if it arrives later.';

export const pinHref = (id, commit) => href(`/repositories/${id}/pins/${commit}`);

export const pinLink = (id, commit) => link(pinHref(id, commit), sha(commit));

export const pinState = (pin) => badge(pin.state);

const isUnwritten = ({ state }) => state === 'pending' || state === 'dead';

/** All unwritten pins of a repository share one job, which knows why they wait. */
const jobOf = (id) => watchJobs(id, 'keep_around').value?.[0];

const ownership = ({ owner, source, expires_at: expiry }) =>
  h('div', {}, foreign(owner), muted(' from ', foreign(source), expiry && [', expires ', time(expiry)]));

/** A pin's first owners, with the one that was searched for among them, and a link if it has more. */
export function ownersOf(id, pin, sought) {
  const shown = pin.owners.filter(({ owner }, place) => place < OWNERS_SHOWN || owner === sought);
  const more = pin.owners_truncated || shown.length < pin.owners.length;
  return [shown.map(ownership), more && link(pinHref(id, pin.sha), 'All owners')];
}

function reasonInBrief(id, pin) {
  const job = isUnwritten(pin) && jobOf(id);
  if (job) return aside(link(href(`/jobs/${job.id}`), hasFailed(job) ? CAUSES[job.reason] : 'Its job is about to write it.'));
  return pin.state === 'missing' && aside(MISSING);
}

export function pins({ id, path }, { owner }) {
  const job = jobOf(id);
  return [
    job && hasFailed(job) && jobNote(job),
    card('Pins', filter('pins', { owner: 'Owner' }),
      pagedTable(watch(page, `${path}/pins`, { owner, cursor: cursor('pins') }), 'pins', (pin) => pin.sha, {
        Pin: (pin) => pinLink(id, pin.sha),
        State: (pin) => [pinState(pin), reasonInBrief(id, pin)],
        Owners: (pin) => ownersOf(id, pin, owner),
      }, owner ? 'This owner has no pins here. Give its whole name.' : 'No commit is pinned.')),
  ];
}

const jobNote = (job) =>
  h('div', { class: `note with-action ${job.state === 'dead' ? 'bad' : 'warn'}`, key: 'job' },
    h('span', {},
      h('strong', {}, jobLink(job), job.state === 'dead' ? ' is dead. ' : ' has yet to succeed. '),
      hasFailed(job) && foreign(errorOf(job))),
    session.isAdmin && jobButton(job));

export function pin({ id, path }, query, commit) {
  const source = watch(get, `${path}/pins/${commit}`);
  const toCommit = link(commitHref(id, commit), 'Show the commit');
  if (source.problem?.status === 404) return card('Pin', toCommit, empty('The commit ', sha(commit), ' is not pinned here.'));
  const details = (value) => {
    const job = isUnwritten(value) && jobOf(id);
    return [
      facts({ Commit: h('code', {}, foreign(commit)), State: pinState(value) }),
      job && jobNote(job),
      value.state === 'missing' && note('bad', MISSING),
    ];
  };
  return [
    card('Pin', toCommit, loaded(source, details, 'body')),
    card('Owners', null,
      pagedTable(watch(page, `${path}/pins/${commit}/owners`, { cursor: cursor('owners') }), 'owners', ({ owner }) => owner, {
        Owner: ({ owner }) => foreign(owner),
        Source: ({ source }) => foreign(source),
        Expires: ({ expires_at: expiry }) => (expiry ? time(expiry) : muted('Never')),
      }, 'This pin has no owner.')),
  ];
}
