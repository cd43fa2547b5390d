/**
 * The HTTP plumbing that all routes share, starting at {@link HttpEdge}. It reads URLs, bodies and streams, and sends pages and failures.
 */
@NullMarked
package dev.holdfast.platform.http;

import org.jspecify.annotations.NullMarked;
