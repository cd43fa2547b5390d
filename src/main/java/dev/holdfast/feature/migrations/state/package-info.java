/**
 * What Holdfast's own database stores about migrations and their batches. The state machine is here too, as pure
 * functions in {@code MigrationLifecycle} and {@code StepDecision}.
 */
@NullMarked
package dev.holdfast.feature.migrations.state;

import org.jspecify.annotations.NullMarked;
