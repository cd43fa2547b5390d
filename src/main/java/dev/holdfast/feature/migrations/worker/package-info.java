/**
 * Runs the steps of migrations in the background. {@code StepDispatcher} claims the steps that are due, and
 * {@code StepRunner} carries out each one.
 */
@NullMarked
package dev.holdfast.feature.migrations.worker;

import org.jspecify.annotations.NullMarked;
