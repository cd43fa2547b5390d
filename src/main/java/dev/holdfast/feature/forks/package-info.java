/** Making and listing forks. A fork starts with its parent's branches and tags, and shares their packs on each disk. */
@NullMarked
package dev.holdfast.feature.forks;

import org.jspecify.annotations.NullMarked;
