/** The error table, and how a failure or a page of results becomes an HTTP answer. Input is checked here, once, at the edge. */
@NullMarked
package dev.holdfast.platform.http;

import org.jspecify.annotations.NullMarked;
