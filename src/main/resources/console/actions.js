// How a change is confirmed, made and reported. A `work` function makes it, and gives a sentence on what it did.

import { h, patch } from './dom.js';
import { button, note } from './parts.js';
import { refresh } from './route.js';
import { session } from './session.js';

const STATUS_MS = 6000;
const status = document.getElementById('status');
const refusal = document.getElementById('refusal');
let fading;

export function clearNotices() {
  clearTimeout(fading);
  status.replaceChildren();
  refusal.replaceChildren();
}

export function announce(text) {
  clearNotices();
  patch(status, note('good', text));
  fading = setTimeout(() => status.replaceChildren(), STATUS_MS);
}

/** A click handler that does the work at once. A refusal stays on the page until it is dismissed. */
export const act = (work) =>
  oneAtATime(async () => {
    try {
      announce(await work());
    } catch (problem) {
      clearNotices();
      if (session.token) patch(refusal, note('bad', h('span', {}, problem.message), button('Dismiss', clearNotices)));
    }
    refresh();
  });

/**
 * Opens a dialog, and passes the values of its `fields` to the work if that is confirmed. The dialog lies outside the
 * view, where no refresh touches it. After a refusal it stays open, with what was typed.
 */
export function ask({ title, text, fields, confirm, danger = false }, work) {
  const problems = h('div', { role: 'alert' });
  const submit = oneAtATime(async ({ target }) => {
    try {
      const outcome = await work(Object.fromEntries(new FormData(target)));
      dialog.close();
      announce(outcome);
    } catch (problem) {
      patch(problems, note('bad', problem.message));
    }
    refresh();
  });
  const dialog = h('dialog', { 'aria-labelledby': 'question', 'aria-describedby': 'consequence' },
    h('form', { onsubmit: submit },
      h('h2', { id: 'question' }, title),
      h('p', { id: 'consequence', class: 'muted' }, text),
      fields,
      problems,
      h('div', { class: 'actions' },
        button('Close', () => dialog.close()),
        h('button', { class: danger ? 'danger' : 'primary' }, confirm))));
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

const busy = new WeakSet();

/** Ignores a second press while the first is at work. Disabling the control would take the focus from it. */
function oneAtATime(handler) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (busy.has(control)) return;
    busy.add(control);
    control.ariaBusy = 'true';
    await handler(event);
    control.ariaBusy = null;
    busy.delete(control);
  };
}
