/** Requests that Holdfast sends to its users' services and servers. They are bounded in time, and never go to a link-local address. */
@NullMarked
package dev.holdfast.platform.outbound;

import org.jspecify.annotations.NullMarked;
