/** The tables that hold every repository's refs, the log of their changes, and the generations that were issued. */
@NullMarked
package dev.holdfast.store.refs;

import org.jspecify.annotations.NullMarked;
