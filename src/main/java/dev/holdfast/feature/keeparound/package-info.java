/**
 * Pinning and releasing commits. A request stores its intent (which owner wants which commits) and tries the write once, and a job finishes
 * whatever is left. Start reading at {@link dev.holdfast.feature.keeparound.Pinner}.
 */
@NullMarked
package dev.holdfast.feature.keeparound;

import org.jspecify.annotations.NullMarked;
