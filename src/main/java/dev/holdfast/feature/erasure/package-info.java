/** Showing where an object is still stored: in which repositories of a fork network, in which files of which disks, and why. */
@NullMarked
package dev.holdfast.feature.erasure;

import org.jspecify.annotations.NullMarked;
