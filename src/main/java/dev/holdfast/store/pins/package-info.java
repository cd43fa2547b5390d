/** The tables of pins and their owners. A pin's row is stored before its ref, and changes only under its repository's row lock. */
@NullMarked
package dev.holdfast.store.pins;

import org.jspecify.annotations.NullMarked;
