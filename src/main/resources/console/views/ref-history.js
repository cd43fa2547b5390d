// A repository's ref log, and the undoing of one change.

import { ask } from '../actions.js';
import { call, get, page } from '../api.js';
import { COSTLY, watch } from '../live.js';
import { badge, button, card, commitLink, empty, filter, foreign, joined, link, muted, pagedTable, sha, time } from '../parts.js';
import { cursor, here } from '../route.js';
import { session } from '../session.js';

const KINDS = { create: 'created', update: 'advanced', force: 'forced', delete: 'deleted' };

/** A page of the history of the first ref that `ref` can stand for, as Git tries them, and the `others` that it can. */
async function changes(path, { ref, ...query }, signal) {
  const candidates = !ref || ref.startsWith('refs/') ? [] : ['refs/', 'refs/tags/', 'refs/heads/'].map((prefix) => prefix + ref);
  const newest = await Promise.all(candidates.map((name) => get(path, { ref: name, limit: 1 }, signal)));
  const [first = candidates.at(-1) ?? ref, ...others] = newest.flat().map((change) => change.name);
  return { ...(await page(path, { ...query, ref: first, kinds: true }, signal)), others };
}

export function refHistory(repository, { ref }) {
  const { id, path, generation } = repository;
  const source = watch(changes, `${path}/ref-changes`, { ref, cursor: cursor('changes') }, { ...COSTLY, version: generation });
  const others = source.value?.others ?? [];
  const value = (commit) => (commit ? commitLink(id, commit) : muted('None'));
  return card('Ref history', filter('changes', { ref: 'Branch, tag or ref' }),
    others.length > 0 &&
      empty('That name also stands for ', joined(others.map((name) => link(here({ ref: name, changes: null }), foreign(name)))), '.'),
    pagedTable(source, 'changes', (change) => `${change.generation} ${change.step}`, {
      Ref: ({ name }) => link(here({ ref: name, changes: null }), foreign(name)),
      Change: ({ kind }) => (kind ? badge(KINDS[kind]) : [badge('moved'), muted(' Cannot tell if forced')]),
      From: (change) => value(change.old_sha),
      To: (change) => value(change.new_sha),
      By: (change) => foreign(change.actor),
      When: (change) => time(change.at),
      Actions: session.isAdmin && ((change) => mayHaveLostCommits(change) &&
        button('Undo', () => undo(repository, change), { 'aria-label': `Undo change ${change.generation} of ${change.name}` })),
    }, ref ? 'No ref of that name has any history. Give its whole name.' : 'No ref has changed within the time that history is kept.'));
}

const mayHaveLostCommits = ({ name, kind }) => !['create', 'update'].includes(kind) && !name.startsWith('refs/keep-around/');

/** The change is reversed as a compare-and-set, so nothing that was written since is lost. */
const undo = ({ path }, { name, old_sha: before, new_sha: after }) =>
  ask({
    title: [after ? 'Move back ' : 'Bring back ', foreign(name), '?'],
    text: after
      ? ['It goes from ', sha(after), ' back to ', sha(before), '. That is refused if the ref has moved since.']
      : ['It is created again at ', sha(before), '. That is refused if a ref of that name exists.'],
    confirm: 'Undo',
    danger: Boolean(after),
  }, async () => {
    await call('POST', `${path}/ref-transactions`, { body: { updates: [{ name, old_sha: after, new_sha: before }] } })
      .catch((problem) => {
        const { code, actual_sha: now = null } = problem.fields;
        // An earlier try has undone the change, and its answer was lost.
        if (code === 'ref_conflict' && now === before) return;
        if (code === 'ref_conflict' && now !== after) {
          problem.message = `The ref has ${now ? `moved since, to ${now.slice(0, 12)}` : 'been deleted since'}. Nothing was changed.`;
        } else if (problem.status === 400) {
          problem.message = `The repository no longer has ${before.slice(0, 12)}. Nothing was changed.`;
        }
        throw problem;
      });
    return `${name} is at ${before.slice(0, 12)} again.`;
  });
