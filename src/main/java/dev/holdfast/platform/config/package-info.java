/** Typed settings, and the checks that stop a start with the setting's name and the remedy. */
@NullMarked
package dev.holdfast.platform.config;

import org.jspecify.annotations.NullMarked;
