/**
 * The fault campaign: a real cluster under a seeded mix of calls and faults. Every call and answer is recorded, and the
 * history is then checked against each promise in docs/guarantees.md.
 */
@NullMarked
package dev.holdfast.campaign;

import org.jspecify.annotations.NullMarked;
