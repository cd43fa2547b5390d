// Picks the view for the URL, and keeps it up to date. A view is a function that loads what it shows and returns
// elements; it is called again every few seconds, and the page is patched to match.

import { clearNotices } from './actions.js';
import { get } from './api.js';
import { h, patch } from './dom.js';
import { words } from './format.js';
import { badge, button, foreign, heading, note } from './parts.js';
import { href, route } from './route.js';
import { session } from './session.js';
import { jobs } from './views/jobs.js';
import { migration, migrations } from './views/migrations.js';
import { overview } from './views/overview.js';
import { repositories } from './views/repositories.js';
import { pinOwners, repository } from './views/repository.js';
import { signIn } from './views/sign-in.js';

const REFRESH_MS = 3000;
const VIEWS = [
  { pattern: /^\/$/, load: overview },
  { pattern: /^\/repositories$/, load: repositories },
  { pattern: /^\/repositories\/(\d+)$/, load: repository },
  { pattern: /^\/repositories\/(\d+)\/pins\/([0-9a-f]{40})$/, load: pinOwners },
  { pattern: /^\/jobs$/, load: jobs },
  { pattern: /^\/migrations$/, load: migrations, refreshMs: 1000 },
  { pattern: /^\/migrations\/(\d+)$/, load: migration, refreshMs: 1000 },
];
const NOT_FOUND = { pattern: /^/, load: () => heading('Not found', 'The console has no such page.') };

const [bar, trouble, view] = ['bar', 'trouble', 'view'].map((id) => document.getElementById(id));
let shownPath = null;
let latest = 0;
let timer;

/** `followedLink` also sets the filters' fields to what the URL says. */
async function update({ followedLink = false } = {}) {
  clearTimeout(timer);
  const turn = ++latest;
  if (!session.token) {
    show('sign-in', signIn());
    return;
  }
  const { path, query } = route();
  const { pattern, load, refreshMs = REFRESH_MS } = VIEWS.find(({ pattern }) => pattern.test(path)) ?? NOT_FOUND;
  try {
    session.caller ??= await get('/tokens/current');
    const content = await load(query, ...path.match(pattern).slice(1));
    if (turn !== latest) return;
    show(path, content);
    if (followedLink) view.querySelectorAll('form').forEach((form) => form.reset());
  } catch (problem) {
    if (turn !== latest) return;
    showFailure(path, problem);
  }
  timer = setTimeout(() => document.hidden || update(), refreshMs);
}

function show(path, content) {
  patch(bar, navigation(path));
  patch(trouble, null);
  patch(view, h('div', { class: 'page', key: path }, content));
  document.title = `${view.querySelector('h1').textContent} · Holdfast`;
  if (path !== shownPath) {
    scrollTo(0, 0);
    (view.querySelector('[autofocus]') ?? view.querySelector('h1')).focus({ preventScroll: true });
  }
  shownPath = path;
}

/** What was last seen stays, since it matters most in an outage. What is gone or forbidden does not. */
function showFailure(path, problem) {
  const final = { 403: 'Not allowed', 404: 'Not found' }[problem.status];
  if (final) {
    show(path, heading(final, problem.message));
    return;
  }
  if (path !== shownPath) show(path, heading('Not available'));
  patch(trouble, note('bad', h('strong', {}, 'This page is not up to date. '), problem.message));
}

function navigation(path) {
  const brand = h('span', { class: 'brand' }, h('img', { src: 'console/logo.svg', alt: '' }), 'Holdfast');
  if (!session.token) return brand;
  const { caller } = session;
  const sections = ['', 'repositories', 'jobs', ...(session.isUnlimitedAdmin ? ['migrations'] : [])];
  const tab = (section) =>
    h('a', { href: href(`/${section}`), 'aria-current': path.split('/')[1] === section && 'page' },
      words(section || 'overview'));
  return [
    button('Skip to content', () => view.querySelector('h1').focus(), { class: 'skip' }),
    brand,
    h('nav', { 'aria-label': 'Sections' }, sections.map(tab)),
    h('span', { class: 'caller' },
      caller && [foreign(caller.name), ' ', badge(`${caller.repository_ids ? 'limited ' : ''}${caller.scope} token`)]),
    button('Sign out', () => session.end()),
  ];
}

function leaveView() {
  document.querySelector('dialog')?.close();
  clearNotices();
  update({ followedLink: true });
}

addEventListener('hashchange', leaveView);
addEventListener('signedout', leaveView);
addEventListener('refresh', () => update());
document.addEventListener('visibilitychange', () => document.hidden || update());
update();
