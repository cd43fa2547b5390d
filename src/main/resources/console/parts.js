// The pieces that views are made of.

import { h } from './dom.js';
import { fromNow, words } from './format.js';
import { here, href, refresh, route, trail } from './route.js';

const TYPING_PAUSE_MS = 150;
const TONES = {
  good: ['healthy', 'closed', 'current', 'kept', 'finished', 'finalized'],
  busy: ['active', 'finalizing', 'primary'],
  warn: ['half_open', 'draining', 'behind', 'pending', 'paused', 'held'],
  bad: ['unhealthy', 'unreachable', 'corrupt', 'ahead', 'open', 'dead', 'missing', 'failed'],
};

export const heading = (title, lead, ...actions) =>
  h('div', { class: 'heading', key: 'heading' },
    h('div', {}, h('h1', { tabindex: -1 }, title), lead && h('p', { class: 'muted' }, lead)),
    h('div', { class: 'actions' }, actions));

/** A titled region. It takes the focus when a focused control in it goes away. */
export const card = (title, tools, ...content) =>
  h('section', { class: 'card', key: title, 'aria-label': title, tabindex: -1 },
    h('header', {}, h('h2', {}, title), h('div', { class: 'actions' }, tools)),
    content);

export const empty = (text) => h('p', { class: 'empty', key: 'empty' }, text);

export const muted = (...content) => h('span', { class: 'muted' }, content);

export const note = (tone, ...content) => h('p', { class: `note ${tone}` }, content);

export const link = (target, ...content) => h('a', { href: target }, content);

/** Text that somebody else chose. It may be long, or run from right to left. */
export const foreign = (text) => h('bdi', {}, text);

export const sha = (value) => h('code', { title: value }, value.slice(0, 12));

export const time = (instant) =>
  h('time', { datetime: instant, title: new Date(instant).toString() }, fromNow(instant));

export function badge(label) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(label)) ?? '';
  return h('span', { class: `badge ${tone}` }, words(label));
}

export const button = (text, onclick, attributes = {}) =>
  h('button', { type: 'button', key: text, onclick, ...attributes }, text);

export const field = (label, attributes) =>
  h('label', { class: 'field' },
    h('span', {}, label),
    h('input', { autocomplete: 'off', spellcheck: 'false', ...attributes }));

/** Terms and their values. A term without a value is left out. */
export const facts = (entries) =>
  h('dl', { class: 'facts' },
    Object.entries(entries)
      .filter(([, value]) => value)
      .map(([term, value]) => h('div', { key: term }, h('dt', {}, term), h('dd', {}, value))));

/** `columns` maps each title to the function that gives an item's cell, or to false to leave the column out. */
export function table(items, keyOf, columns, whenEmpty) {
  if (items.length === 0) return empty(whenEmpty);
  const shown = Object.entries(columns).filter(([, cell]) => cell);
  const row = (item) => h('tr', { key: keyOf(item) }, shown.map(([, cell]) => h('td', {}, cell(item))));
  return h('div', { class: 'scroll' },
    h('table', {},
      h('thead', {}, h('tr', {}, shown.map(([title]) => h('th', { scope: 'col' }, title)))),
      h('tbody', {}, items.map(row))));
}

/** Links to the pages around this one, of the list whose cursors are in the query parameter `list`. */
export function pager(list, next) {
  const before = trail(list);
  const step = (text, cursors) =>
    h('a', { class: 'button', key: text, href: here({ [list]: cursors.join('.') }) }, text);
  return (before.length > 0 || next) &&
    h('nav', { class: 'pager', 'aria-label': `Pages of ${list}` },
      muted(`Page ${before.length + 1}`),
      before.length > 0 && step('Previous', before.slice(0, -1)),
      next && step('Next', [...before, next]));
}

let typing;

/** Fields, by query parameter and label, that narrow `list` as one types. */
export function filter(list, labels, placeholders = {}) {
  const apply = (event) => {
    event.preventDefault();
    const values = [...new FormData(event.currentTarget)].map(([name, value]) => [name, value.trim()]);
    history.replaceState(null, '', here({ ...Object.fromEntries(values), [list]: null }));
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_PAUSE_MS);
  };
  return h('form', { class: 'filter', role: 'search', 'aria-label': `Filter ${list}`, oninput: apply, onsubmit: apply },
    Object.entries(labels).map(([name, label]) =>
      field(label, { name, type: 'search', value: route().query[name], placeholder: placeholders[name] })));
}

export const repositoryLink = (id, name) => link(href(`/repositories/${id}`), foreign(name));
