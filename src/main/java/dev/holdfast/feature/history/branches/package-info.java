/** Reading branches and tags. PostgreSQL gives their names and values, and a replica describes the objects. */
@NullMarked
package dev.holdfast.feature.history.branches;

import org.jspecify.annotations.NullMarked;
