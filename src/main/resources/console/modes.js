// The keep-around modes, which the installation and each repository have.

import { words } from './format.js';
import { choice } from './parts.js';

/** The empty mode is a repository's null. */
export const MODES = {
  '': 'Follows the installation’s mode.',
  retry: 'A pin that cannot be written now is retried in the background.',
  once: 'A pin gets one attempt. If that fails, its job is dead until you retry it.',
  paused: 'No pin is written, and none is forgotten. They wait, and protect their commits.',
};

export const modeChoice = (modes, chosen) =>
  choice('Mode', 'mode', modes.map((mode) => [mode, words(mode || 'inherit'), MODES[mode]]), chosen, { focus: true });
