/**
 * Puts refs back as they stood at an earlier time, or undoes what one actor did to them. The ref log says how, and the changes take the
 * write path like any others.
 */
@NullMarked
package dev.holdfast.feature.rewind;

import org.jspecify.annotations.NullMarked;
