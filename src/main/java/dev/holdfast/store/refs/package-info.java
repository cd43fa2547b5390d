/** The tables that hold every repository's refs, how they came to be, and which generations were ever issued. */
@NullMarked
package dev.holdfast.store.refs;

import org.jspecify.annotations.NullMarked;
