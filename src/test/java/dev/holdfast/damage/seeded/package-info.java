/**
 * The seeded damage test. Each {@link dev.holdfast.damage.seeded.DamageCase} gets a repository whose contents are known,
 * damages one of its files, and compares every answer with those contents; {@code Trial} has the rules.
 */
@NullMarked
package dev.holdfast.damage.seeded;

import org.jspecify.annotations.NullMarked;
