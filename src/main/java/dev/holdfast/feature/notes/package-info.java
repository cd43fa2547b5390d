/** Review notes and their discussions. Each note has exactly one sharding key, and pins the commits that it is positioned on. */
@NullMarked
package dev.holdfast.feature.notes;

import org.jspecify.annotations.NullMarked;
