/** Limits on what work may take of a node. They cover its memory, and each repository's share of the work in flight. */
@NullMarked
package dev.holdfast.platform.limits;

import org.jspecify.annotations.NullMarked;
