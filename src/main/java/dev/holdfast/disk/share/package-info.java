/**
 * The files that the replicas of one fork network share through hard links on this disk: finding them, and making identical files one.
 * A relative's directory is read without its locks, so each file is first linked, and then checked.
 */
@NullMarked
package dev.holdfast.disk.share;

import org.jspecify.annotations.NullMarked;
