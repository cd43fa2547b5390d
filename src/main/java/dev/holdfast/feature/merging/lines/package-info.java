/** The three-way merge of one text file. It takes the steps of {@code git merge}, so that the result is Git's, byte for byte. */
@NullMarked
package dev.holdfast.feature.merging.lines;

import org.jspecify.annotations.NullMarked;
