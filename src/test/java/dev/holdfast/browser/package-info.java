/** The console as an operator uses it, in Chromium. */
@NullMarked
package dev.holdfast.browser;

import org.jspecify.annotations.NullMarked;
