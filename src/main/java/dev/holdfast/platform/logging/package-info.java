/** What keeps the log useful. Each line names its request, and repeated warnings are limited. */
@NullMarked
package dev.holdfast.platform.logging;

import org.jspecify.annotations.NullMarked;
