/**
 * The routes and storage calls that adopt a bare repository, and that list a node's untracked directories.
 * Adoption's work on the disk is in {@code disk.adopt}.
 */
@NullMarked
package dev.holdfast.feature.adoption;

import org.jspecify.annotations.NullMarked;
