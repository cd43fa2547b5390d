// How a change is confirmed, made and reported. A `work` function makes it, and gives a sentence on what it did. It
// throws if the change was refused or came to nothing.

import { get } from './api.js';
import { h, patch } from './dom.js';
import { button, explanation, muted, note } from './parts.js';
import { refresh } from './route.js';
import { session } from './session.js';

/** How often a button asks for the result of the background work that it has started. */
const MOST_POLLS = 40;
const POLL_MS = 250;

const STATUS_MS = 8000;
const status = document.getElementById('status');
const refusal = document.getElementById('refusal');
let fading;
let dialogsShown = 0;

export function clearNotices() {
  clearTimeout(fading);
  status.replaceChildren();
  refusal.replaceChildren();
}

export function announce(text) {
  clearTimeout(fading);
  patch(status, note('busy', h('span', {}, text)));
  fading = setTimeout(() => status.replaceChildren(), STATUS_MS);
}

/** A refusal stays on the page until it is dismissed. */
function complain(...content) {
  if (session.token) patch(refusal, note('bad', h('span', {}, content), button('Dismiss', clearNotices)));
}

/** A click handler that does the work at once. */
export const act = (work) =>
  oneAtATime(async () => {
    clearNotices();
    try {
      announce(await work());
    } catch (problem) {
      complain(explanation(problem));
    }
    refresh();
  });

/**
 * Opens a dialog, and passes the values of its `fields` to the work if that is confirmed. After a refusal the dialog
 * stays open, with what was typed. A field should have the API's name for it, so that a refusal can give its label.
 */
export function ask({ title, text, fields, confirm, danger = false }, work) {
  const problems = h('div', { role: 'alert' });
  const submit = oneAtATime(async ({ target: form }) => {
    clearNotices();
    try {
      const outcome = await work(Object.fromEntries(new FormData(form)));
      dialog.close();
      announce(outcome);
    } catch (problem) {
      const inputs = [...form.querySelectorAll('[data-label]')];
      const why = explanation(problem, Object.fromEntries(inputs.map(({ name, dataset }) => [name, dataset.label])));
      if (dialog.open) {
        patch(problems, note('bad', why));
        inputs.find(({ name }) => name === problem.fields?.field)?.focus();
      } else {
        complain(h('strong', {}, title), ' ', why);
      }
    }
    refresh();
  });
  const dialog = showDialog({
    title,
    text,
    onsubmit: submit,
    content: fields,
    problems,
    confirmation: h('button', { class: danger ? 'danger' : 'primary' }, confirm),
  });
}

/** Reads until the value is `settled` or the time is up, and gives the last value. */
export async function awaitResult(path, settled, read = get) {
  for (let polls = 1; ; polls++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const value = await read(path).catch((problem) => {
      throw new Error(`It was asked for, but its result is unknown. ${problem.message}`);
    });
    if (settled(value) || polls === MOST_POLLS) return value;
  }
}

/** Shows a secret that Holdfast will not give again. It leaves the page with the dialog. */
export function reveal(title, label, secret) {
  showDialog({ title, text: 'Copy it now. Holdfast cannot show it again.', content: copyable(label, secret) });
}

/** The dialog lies outside the view, where no refresh touches it. */
function showDialog({ title, text, onsubmit, content, problems, confirmation }) {
  const id = `dialog-${++dialogsShown}`;
  const dialog = h('dialog', { 'aria-labelledby': `${id}-title`, 'aria-describedby': `${id}-text` },
    h('form', { onsubmit },
      h('h2', { id: `${id}-title` }, title),
      h('p', { id: `${id}-text`, class: 'muted' }, text),
      content,
      h('footer', {}, problems, h('div', { class: 'actions' }, button('Close', () => dialog.close()), confirmation))));
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A text with a button that copies it. */
export function copyable(label, text) {
  const copy = async ({ currentTarget }) => {
    try {
      await navigator.clipboard.writeText(text);
      announce(`${label} copied.`);
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP, except on localhost.
      getSelection().selectAllChildren(currentTarget.previousSibling);
      announce(`${label} selected. Copy it with the keyboard.`);
    }
  };
  return h('div', { class: 'copy' },
    muted(label), h('code', {}, text), button('Copy', copy, { 'aria-label': `Copy ${label}` }));
}

/** Ignores a second press while the first is at work. Disabling the control would take the focus from it. */
export function oneAtATime(handler) {
  return async (event) => {
    event.preventDefault();
    const control = event.currentTarget;
    if (control.ariaBusy) return;
    control.ariaBusy = 'true';
    await handler(event);
    control.ariaBusy = null;
  };
}

// By the second click of a double click, another control may lie under the pointer: Resume in place of Pause, the next
// row's Retry, or a dialog's button. A key that is held down repeats in the same way.
function ignoreRepetition(event) {
  const repeated = event.type === 'click' ? event.detail > 1 : event.repeat && event.key === 'Enter';
  if (repeated && event.target.closest('button, a, dialog')) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener('click', ignoreRepetition, { capture: true });
addEventListener('keydown', ignoreRepetition, { capture: true });
