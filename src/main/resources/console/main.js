// Picks the view for the URL, and keeps it up to date. A view is a function that returns elements for the data that it
// watches. It is called again whenever that data changes, and the page is patched to match.

import { clearNotices } from './actions.js';
import { get } from './api.js';
import { bar, outdatedNotice } from './bar.js';
import { h, patch } from './dom.js';
import { watch, watched, watching } from './live.js';
import { heading, unavailable } from './parts.js';
import { route } from './route.js';
import { session } from './session.js';
import { branches, log, tags } from './views/branches.js';
import { commit } from './views/commit.js';
import { dataloss } from './views/dataloss.js';
import { job, jobs } from './views/jobs.js';
import { migration, migrations } from './views/migrations.js';
import { nodes } from './views/nodes.js';
import { overview } from './views/overview.js';
import { pin, pins } from './views/pins.js';
import { refHistory } from './views/ref-history.js';
import { deletedRepositories, repositories } from './views/repositories.js';
import { inRepository, summary } from './views/repository.js';
import { search } from './views/search.js';
import { signIn } from './views/sign-in.js';
import { tokens } from './views/tokens.js';
import { webhooks } from './views/webhooks.js';

const TICK_MS = 400;

/** Answers that arrive within this time of each other are drawn together. */
const GATHER_MS = 20;

/** The page stays as it is for this long while new data loads, so that a quick answer causes no flicker. */
const HOLD_MS = 300;

const only = (allowed, view) => (...parameters) =>
  session[allowed] ? view(...parameters) : heading('Not allowed', 'Your token may not see this page.');

const VIEWS = [
  [/^\/$/, overview],
  [/^\/search$/, search],
  [/^\/repositories$/, repositories],
  [/^\/repositories\/at-risk$/, dataloss],
  [/^\/repositories\/deleted$/, only('isAdmin', deletedRepositories)],
  [/^\/repositories\/(\d+)$/, inRepository(summary)],
  [/^\/repositories\/(\d+)\/branches$/, inRepository(branches)],
  [/^\/repositories\/(\d+)\/tags$/, inRepository(tags)],
  [/^\/repositories\/(\d+)\/log$/, inRepository(log)],
  [/^\/repositories\/(\d+)\/commit$/, inRepository(commit, '/log')],
  [/^\/repositories\/(\d+)\/history$/, inRepository(refHistory)],
  [/^\/repositories\/(\d+)\/pins$/, inRepository(pins)],
  [/^\/repositories\/(\d+)\/pins\/([0-9a-f]{40})$/, inRepository(pin, '/pins')],
  [/^\/jobs$/, jobs],
  [/^\/jobs\/(\d+)$/, job],
  [/^\/nodes$/, only('isUnlimitedAdmin', nodes)],
  [/^\/webhooks$/, only('isUnlimitedAdmin', webhooks)],
  [/^\/tokens$/, only('isUnlimitedAdmin', tokens)],
  [/^\/migrations$/, only('isUnlimitedAdmin', migrations)],
  [/^\/migrations\/(\d+)$/, only('isUnlimitedAdmin', migration)],
  [/^/, () => heading('Not found', 'The console has no such page.')],
];

const [top, trouble, view] = ['bar', 'trouble', 'view'].map((id) => document.getElementById(id));
let shownPath = null;
let followedLink = false;
let timer = null;

/** The card whose list is being paged. Its start comes into sight once the new page is there. */
let paged = null;

function currentView() {
  if (!session.token) return signIn();
  if (!session.caller) {
    const caller = watch(get, '/tokens/current');
    if (!caller.value) return unavailable(caller);
    session.caller = caller.value;
  }
  const { path, query } = route();
  const [pattern, render] = VIEWS.find(([pattern]) => pattern.test(path));
  return render(query, ...path.match(pattern).slice(1));
}

/** A view that throws must not leave the last page standing, as if it were up to date. */
function currentViewOrFailure() {
  try {
    return currentView();
  } catch (failure) {
    reportError(failure);
    return heading('Not available', `The console cannot show this page. ${failure.message}`);
  }
}

function draw() {
  clearTimeout(timer);
  timer = null;
  const content = watching(currentViewOrFailure);
  const pending = watched().filter((source) => source.pending);
  patch(top, bar());
  if (pending.some((source) => Date.now() - source.askedAt < HOLD_MS)) return;

  const path = session.token ? route().path : 'sign-in';
  patch(trouble, outdatedNotice(watched()));
  patch(view, h('div', { class: 'page', key: path }, content));
  document.title = `${view.querySelector('h1').textContent} · Holdfast`;
  if (followedLink) view.querySelectorAll('form').forEach((form) => form.reset());
  if (path !== shownPath) {
    scrollTo(0, 0);
    const typingSearch = document.activeElement.closest('#bar form') && path !== '/search';
    if (!typingSearch) (view.querySelector('[autofocus]') ?? view.querySelector('h1')).focus({ preventScroll: true });
  }
  paged?.focus({ preventScroll: true });
  paged?.scrollIntoView();
  if (pending.length === 0) paged = null;
  followedLink = false;
  shownPath = path;
}

function drawSoon() {
  timer ??= setTimeout(draw, GATHER_MS);
}

/** A source that is waited for changes the page without any answer: it ends the hold, or becomes older. */
function tick() {
  if (document.hidden) return;
  watched().filter((source) => source.due).forEach((source) => source.ask());
  if (watched().some((source) => source.pending || source.overdue || source.stale)) drawSoon();
}

function refresh() {
  watched().filter((source) => source.every < Infinity).forEach((source) => source.ask());
}

function leaveView() {
  document.querySelectorAll('dialog').forEach((dialog) => dialog.close());
  clearNotices();
  followedLink = true;
  draw();
  top.querySelector('form')?.reset();
}

addEventListener('hashchange', leaveView);
addEventListener('signedout', leaveView);
addEventListener('redraw', drawSoon);
addEventListener('refresh', refresh);
addEventListener('paging', ({ target }) => (paged = target.closest('section')));
document.addEventListener('visibilitychange', () => document.hidden || refresh());
setInterval(tick, TICK_MS);
draw();
