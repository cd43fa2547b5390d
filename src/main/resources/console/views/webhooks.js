import { act, ask, awaitResult, reveal } from '../actions.js';
import { call, page } from '../api.js';
import { h } from '../dom.js';
import { count, duration, typedList } from '../format.js';
import { watch } from '../live.js';
import { badge, button, empty, facts, field, foreign, heading, loaded, muted, note, pager, time } from '../parts.js';
import { cursor } from '../route.js';
import { fewOf, repositoriesField, repositoriesOf, repositoryIds } from './tokens.js';

export const webhooks = () => [
  heading('Webhooks', 'Each gets the events in order, and every event at least once.', button('Add a webhook', add, { class: 'primary' })),
  loaded(watch(page, '/webhooks', { cursor: cursor('webhooks') }), ({ items, next }) => [
    items.length === 0 && h('div', { class: 'card' }, empty(cursor('webhooks') ? 'There are no more webhooks.' : 'There is no webhook.')),
    items.map(webhookCard),
    pager('webhooks', next),
  ], 'page'),
];

/** Why a failing or behind webhook gets no events. */
export const trouble = ({ state, failures, last_error: error }) =>
  [state === 'failing' && `${count(failures, 'attempt')} failed. `, foreign(error ?? '')];

function webhookCard(webhook) {
  const { id, url, state, paused, lag_seconds: lag, last_delivered_at: delivered, next_attempt_at: next } = webhook;
  return h('section', { class: 'card', key: id, 'aria-label': `Webhook ${id}`, tabindex: -1 },
    h('header', {},
      h('h2', {}, foreign(url), ' ', muted(`#${id}`), ' ', badge(state, state === 'behind' ? 'bad' : undefined)),
      h('div', { class: 'actions' },
        state === 'failing' && button('Try now', act(() => retry(id))),
        button(paused ? 'Resume' : 'Pause', act(() => setPaused(id, !paused))),
        button('Redeliver', () => redeliver(webhook)),
        button('Delete', () => remove(id)))),
    h('div', { class: 'body' },
      facts({
        'Last delivery': delivered ? time(delivered) : muted('None yet'),
        'Last event': webhook.last_event_id && h('code', {}, webhook.last_event_id),
        Lag: lag >= 1 ? duration(lag) : muted('None'),
        'Next attempt': state === 'failing' && next && time(next),
        Events: fewOf(webhook.types, (type) => h('code', {}, type)),
        Repositories: repositoriesOf(webhook.repository_ids),
      }),
      ['failing', 'behind'].includes(state) && note('bad', trouble(webhook))));
}

async function retry(id) {
  const { body: before } = await call('POST', `/webhooks/${id}/retry`);
  const tried = ({ state, failures }) => state !== 'failing' || failures !== before.failures;
  const after = await awaitResult(`/webhooks/${id}`, tried);
  if (!tried(after)) return `Webhook ${id} is being tried, and has no result yet.`;
  if (after.state === 'failing') throw new Error(`Webhook ${id} has failed again. ${after.last_error}`);
  return `Webhook ${id} is ${after.state}.`;
}

async function setPaused(id, paused) {
  const { body } = await call('PATCH', `/webhooks/${id}`, { body: { paused } });
  return `Webhook ${id} is ${body.state}.`;
}

const redeliver = ({ id, state, last_event_id: last, oldest_event_id: oldest }) =>
  ask({
    title: `Redeliver to webhook ${id}`,
    text: 'It gets this event and all later ones, including those that it has had.',
    fields: field('From event',
      { name: 'from_event_id', type: 'number', min: 1, required: true, value: state === 'behind' ? oldest : last },
      state === 'behind' ? `The feed goes on with event ${oldest}.` : last && `The last event that it got is ${last}.`),
    confirm: 'Redeliver',
  }, async ({ from_event_id: from }) => {
    const { body } = await call('POST', `/webhooks/${id}/redeliver`, { body: { from_event_id: Number(from) } });
    return `Webhook ${id} goes on from event ${from}${body.paused ? ' once it is resumed' : ''}.`;
  });

const add = () =>
  ask({
    title: 'Add a webhook',
    text: 'It gets the events from now on, each signed with a secret that is shown next.',
    fields: [
      field('URL', { name: 'url', type: 'url', required: true }),
      field('Events', { name: 'types', placeholder: 'all' }, 'Types such as refs_changed, with commas between them.'),
      repositoriesField(),
    ],
    confirm: 'Add',
  }, async ({ url, types, repository_ids: repositories }) => {
    const { body } = await call('POST', '/webhooks', {
      body: { url, types: types.trim() ? typedList(types) : null, repository_ids: await repositoryIds(repositories) },
    });
    reveal(`The secret of webhook ${body.id}`, 'Secret', body.secret);
    return `Webhook ${body.id} is added.`;
  });

const remove = (id) =>
  ask({
    title: `Delete webhook ${id}?`,
    text: 'It gets no more events, and its secret is forgotten.',
    confirm: 'Delete',
    danger: true,
  }, async () => {
    await call('DELETE', `/webhooks/${id}`);
    return `Webhook ${id} is deleted.`;
  });
