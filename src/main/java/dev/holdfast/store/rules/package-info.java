/** A repository's rules about who may change which ref, and their table. {@code feature.rules} enforces them. */
@NullMarked
package dev.holdfast.store.rules;

import org.jspecify.annotations.NullMarked;
