/**
 * Black-box tests of the Sound promise, and of housekeeping at its limits. They damage a replica's files as a bad disk
 * would, or leave a node short of space or memory, and check what clients get and what stays on disk.
 */
@NullMarked
package dev.holdfast.damage;

import org.jspecify.annotations.NullMarked;
