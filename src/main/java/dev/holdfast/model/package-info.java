/** The value types that every layer shares, such as IDs, SHAs and ref names. They depend on nothing else in Holdfast. */
@NullMarked
package dev.holdfast.model;

import org.jspecify.annotations.NullMarked;
