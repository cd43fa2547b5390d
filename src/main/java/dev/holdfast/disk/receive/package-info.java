/**
 * The checks on a pack that arrives by a push, a restore or a copy between replicas.
 * {@link Quarantine} runs them, and installs the pack only if it passes.
 */
@NullMarked
package dev.holdfast.disk.receive;

import org.jspecify.annotations.NullMarked;
