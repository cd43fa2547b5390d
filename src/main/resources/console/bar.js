// What lies above every view: the sections, the search box, and the notice that the page is out of date.

import { h } from './dom.js';
import { duration, words } from './format.js';
import { badge, button, explanation, foreign, note, tabs } from './parts.js';
import { href, refresh, route } from './route.js';
import { session } from './session.js';

export function bar() {
  const brand = h('span', { class: 'brand' }, h('img', { src: 'console/logo.svg', alt: '' }), 'Holdfast');
  if (!session.token) return brand;
  const { caller } = session;
  const sections = ['', 'repositories', 'jobs', ...(session.isUnlimitedAdmin ? ['nodes', 'webhooks', 'tokens', 'migrations'] : [])];
  return [
    button('Skip to content', () => document.querySelector('h1').focus(), { class: 'skip' }),
    brand,
    searchBox(),
    h('span', { class: 'caller' },
      caller && [foreign(caller.name), ' ', badge(`${caller.repository_ids ? 'limited ' : ''}${caller.scope} token`)]),
    button('Sign out', () => session.end()),
    tabs('Sections', sections.map((name) => [words(name || 'overview'), `/${name}`]), `/${route().path.split('/')[1]}`),
  ];
}

/** A search from a repository's page also looks through all the commits of that repository. */
function searchBox() {
  const { path, query } = route();
  const within = path === '/search' ? query.in : path.match(/^\/repositories\/(\d+)/)?.[1];
  const onsubmit = (event) => {
    event.preventDefault();
    const target = href('/search', { q: event.target.elements.q.value.trim(), in: within });
    if (location.hash === target) refresh();
    else location.hash = target;
  };
  return h('form', { role: 'search', 'aria-label': 'Everything', class: 'field', onsubmit },
    h('input', {
      name: 'q',
      type: 'search',
      value: path === '/search' && query.q,
      required: true,
      placeholder: 'Search for a name, an ID or a SHA',
      'aria-label': 'Search',
      'aria-keyshortcuts': '/',
      autocomplete: 'off',
      spellcheck: 'false',
    }));
}

addEventListener('keydown', (event) => {
  const box = document.querySelector('#bar input');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || !box || event.target.closest('input, dialog')) return;
  event.preventDefault();
  box.focus();
  box.select();
});

/** Says why the page's sources are late, and how old the oldest data on the page is. */
export function outdatedNotice(sources) {
  const late = sources.filter((source) => source.stale || source.overdue || source.problem?.status === 0);
  if (late.length === 0) return null;
  const since = (instants) => duration((Date.now() - Math.min(...instants)) / 1000);
  const problem = late.find((source) => source.problem)?.problem;
  const answered = late.filter((source) => source.stale).map((source) => source.answeredAt);
  // The times change every second, which a screen reader should not announce.
  return note('bad',
    h('strong', {}, 'This page is not up to date. '),
    problem ? explanation(problem) : 'Holdfast is not answering.',
    h('span', { 'aria-live': 'off' },
      answered.length > 0
        ? ` What is greyed out is ${since(answered)} old.`
        : !problem && ` It was asked ${since(late.map((source) => source.askedAt))} ago.`));
}
