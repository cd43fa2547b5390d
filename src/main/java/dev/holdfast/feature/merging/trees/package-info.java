/**
 * The three-way merge of trees, with renames and several merge bases. It follows the steps of Git's "ort" strategy, so that its trees and
 * its conflicts are Git's.
 */
@NullMarked
package dev.holdfast.feature.merging.trees;

import org.jspecify.annotations.NullMarked;
