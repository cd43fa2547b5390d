import { oneAtATime } from '../actions.js';
import { call } from '../api.js';
import { h } from '../dom.js';
import { field, heading, note } from '../parts.js';
import { redraw } from '../route.js';
import { session } from '../session.js';

export const signIn = () =>
  h('form', { class: 'card sign-in', onsubmit: oneAtATime(submit) },
    heading('Sign in', 'Use the admin token, or one that it has issued. It is kept in this tab only.'),
    field('Token', {
      name: 'token',
      type: 'password',
      required: true,
      autofocus: true,
      // Anything else cannot be sent in a header.
      pattern: '\\s*[!-~]+\\s*',
      title: 'A token has no spaces and only ASCII characters.',
    }),
    h('div', { role: 'alert' }, session.farewell && note('bad', session.farewell)),
    h('button', { class: 'primary' }, 'Sign in'));

async function submit(event) {
  const token = event.target.elements.token.value.trim();
  try {
    session.begin(token, (await call('GET', '/tokens/current', { token })).body);
  } catch (problem) {
    session.farewell = problem.message;
  }
  redraw();
}
