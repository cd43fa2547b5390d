/** Review notes and their discussions. Each note has exactly one sharding key, and a note on a diff pins the diff's commits. */
@NullMarked
package dev.holdfast.feature.notes;

import org.jspecify.annotations.NullMarked;
