/** The tables of pins and their owners. A pin row is the intent, and it changes only under its repository's row lock. */
@NullMarked
package dev.holdfast.store.pins;

import org.jspecify.annotations.NullMarked;
