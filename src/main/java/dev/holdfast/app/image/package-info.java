/** What the native image's builder must be told. This code runs in the builder, and is no part of a running node. */
@NullMarked
package dev.holdfast.app.image;

import org.jspecify.annotations.NullMarked;
