/** Reading what a commit holds: its directories, and the bytes of its files. */
@NullMarked
package dev.holdfast.feature.history.files;

import org.jspecify.annotations.NullMarked;
