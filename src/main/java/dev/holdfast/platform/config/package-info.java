/** The node's settings, read from environment variables. A bad setting stops the start with its name and the remedy. */
@NullMarked
package dev.holdfast.platform.config;

import org.jspecify.annotations.NullMarked;
