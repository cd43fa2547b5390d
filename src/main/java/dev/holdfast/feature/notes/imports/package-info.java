/** Importing notes in bulk from another system. The upload is cut into entries as it streams in, and is stored in batches. */
@NullMarked
package dev.holdfast.feature.notes.imports;

import org.jspecify.annotations.NullMarked;
