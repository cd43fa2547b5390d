/** Pinning: it stores the intent, tries the write once, says truthfully what came of it, and leaves the rest to a job. */
@NullMarked
package dev.holdfast.feature.keeparound;

import org.jspecify.annotations.NullMarked;
