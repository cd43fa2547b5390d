// The pieces that views are made of.

import { h } from './dom.js';
import { fromNow, words } from './format.js';
import { here, href, redraw, route, trail } from './route.js';

const TYPING_PAUSE_MS = 150;
const TONES = {
  good: ['healthy', 'closed', 'current', 'kept', 'finished', 'finalized', 'done', 'working', 'added'],
  busy: ['active', 'finalizing', 'primary', 'running', 'default'],
  warn: ['half_open', 'draining', 'behind', 'pending', 'waiting', 'paused', 'held', 'forced', 'expired'],
  bad: ['unhealthy', 'unreachable', 'corrupt', 'ahead', 'open', 'dead', 'missing', 'failed', 'failing', 'deleted'],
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

export const empty = (...content) => h('p', { class: 'empty', key: 'empty' }, content);

export const muted = (...content) => h('span', { class: 'muted' }, content);

/** A second line in a table's cell. */
export const aside = (...content) => h('div', { class: 'muted message' }, content);

export const note = (tone, ...content) => h('p', { class: `note ${tone}` }, content);

export const link = (target, ...content) => h('a', { href: target }, content);

/** Text that somebody else chose. It may be long, or run from right to left. */
export const foreign = (text) => h('bdi', {}, text);

export const sha = (value) => h('code', { class: 'whole', title: value }, value.slice(0, 12));

export const time = (instant) =>
  h('time', { datetime: instant, title: new Date(instant).toString() }, fromNow(instant));

export const joined = (items, separator = ', ') => items.map((item, index) => [index > 0 && separator, item]);

export const badge = (label, tone = Object.keys(TONES).find((name) => TONES[name].includes(label)) ?? '') =>
  h('span', { class: `badge ${tone}` }, words(label));

export const button = (text, onclick, attributes = {}) =>
  h('button', { type: 'button', key: text, onclick, ...attributes }, text);

export const field = (label, attributes, hint) =>
  h('label', { class: 'field' },
    h('span', {}, label),
    h('input', { autocomplete: 'off', spellcheck: 'false', 'data-label': label, ...attributes }),
    hint && h('small', { class: 'muted' }, hint));

/** Radio buttons. Each option is a value, its title and its meaning. */
export const choice = (legend, name, options, chosen, { focus = false } = {}) =>
  h('fieldset', {},
    h('legend', {}, legend),
    options.map(([value, title, meaning]) =>
      h('label', { class: 'choice' },
        h('input', { type: 'radio', name, value, required: true, checked: value === chosen, autofocus: focus && value === chosen }),
        h('span', {}, h('strong', {}, title), ' ', muted(meaning)))));

/** Terms and their values. A term without a value is left out. */
export const facts = (entries) =>
  h('dl', { class: 'facts' },
    Object.entries(entries)
      .filter(([, value]) => value)
      .map(([term, value]) => h('div', { key: term }, h('dt', {}, term), h('dd', {}, value))));

/** Links between the views of one subject. Each tab is a title and a path. */
export const tabs = (label, entries, current = route().path) =>
  h('nav', { class: 'tabs', key: label, 'aria-label': label },
    entries.filter(Boolean).map(([title, path]) =>
      h('a', { href: href(path), 'aria-current': path === current && 'page' }, title)));

/**
 * A problem's message for a person. The API begins a refusal with its own name for the field, and may name other fields
 * and routes. `labels` gives the page's word for each field.
 */
export function explanation({ message, fields = {} }, labels = {}) {
  const label = (name) => (Object.hasOwn(labels, name) ? `“${labels[name]}”` : null);
  const { field: blamed } = fields;
  const begun = blamed && message.startsWith(blamed) ? (label(blamed) ?? 'That') + message.slice(blamed.length) : message;
  return begun
    .replace(/(?<=^|\s)[a-z]+(_[a-z]+)+(?=[,.]?(\s|$))/g, (name) => label(name) ?? name)
    .replace(/ See GET \S+\.$| GET \S+\/(nodes|tokens|webhooks) lists them\.$/, '');
}

/** What `render` makes of a source's value, or else why there is none. A value that may no longer be true is greyed. */
export function loaded(source, render, layout = '') {
  const { value, problem, stale } = source;
  const failure = problem &&
    (problem.status === 400 ? empty(explanation(problem)) : h('div', { class: 'body' }, note('bad', explanation(problem))));
  return h('div', { class: `${layout} ${stale ? 'stale' : ''}` },
    value === undefined ? failure || empty('Loading…') : render(value));
}

/** The whole page, while the source of its subject has no value. */
export function unavailable({ problem }) {
  if (!problem) return heading('Loading…');
  return heading({ 403: 'Not allowed', 404: 'Not found' }[problem.status] ?? 'Not available', explanation(problem));
}

/**
 * `columns` maps each title to the function that gives an item's cell, or to false to leave the column out. In a narrow
 * window each row becomes a block, whose cells carry their titles.
 */
export function table(items, keyOf, columns, whenEmpty) {
  if (items.length === 0) return empty(whenEmpty);
  const shown = Object.entries(columns).filter(([, cell]) => cell);
  const row = (item) =>
    h('tr', { key: keyOf(item) }, shown.map(([title, cell]) => h('td', { 'data-title': title }, h('div', {}, cell(item)))));
  return h('div', { class: 'scroll' },
    h('table', {},
      h('thead', {}, h('tr', {}, shown.map(([title]) => h('th', { scope: 'col', 'data-title': title }, title)))),
      h('tbody', {}, items.map(row))));
}

/** A table of a source that is one page of `list`. A later page that has become empty gives way to the one before it. */
export const pagedTable = (source, list, keyOf, columns, whenEmpty) =>
  loaded(source, ({ items, next }) => {
    if (items.length === 0 && trail(list).length > 0) {
      history.replaceState(null, '', here({ [list]: trail(list).slice(0, -1).join('.') }));
      redraw();
      return empty('Loading…');
    }
    return [table(items, keyOf, columns, whenEmpty), pager(list, next)];
  });

/** Links to the pages around this one, of the list whose cursors are in the query parameter `list`. */
export function pager(list, next) {
  const before = trail(list);
  const onclick = ({ currentTarget }) => currentTarget.dispatchEvent(new Event('paging', { bubbles: true }));
  const step = (text, cursors) =>
    h('a', { class: 'button', key: text, href: here({ [list]: cursors.join('.') }), onclick }, text);
  return (before.length > 0 || Boolean(next)) &&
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
    typing = setTimeout(redraw, TYPING_PAUSE_MS);
  };
  return h('form', { class: 'filter', role: 'search', 'aria-label': `Filter ${list}`, oninput: apply, onsubmit: apply },
    Object.entries(labels).map(([name, label]) =>
      field(label, { name, type: 'search', value: route().query[name], placeholder: placeholders[name] })));
}

export const repositoryLink = (id, name) => link(href(`/repositories/${id}`), foreign(name));

export const commitHref = (id, revision) => href(`/repositories/${id}/commit`, { rev: revision });

export const commitLink = (id, commit) => link(commitHref(id, commit), sha(commit));
