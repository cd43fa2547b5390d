/** Requests that Holdfast sends to its users' services. They are signed, bounded in time and size, and follow no redirect. */
@NullMarked
package dev.holdfast.platform.outbound;

import org.jspecify.annotations.NullMarked;
