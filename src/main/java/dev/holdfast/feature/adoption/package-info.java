/**
 * The routes and storage calls that adopt a bare repository and list a node's untracked directories, and the job that adopts them all.
 * Adoption's work on the disk is in {@code disk.adopt}.
 */
@NullMarked
package dev.holdfast.feature.adoption;

import org.jspecify.annotations.NullMarked;
