/**
 * A replica's commits as a graph, and the questions about ancestry that are answered from it. Dates and results are Git's, which those of
 * JGit's own walk are not.
 */
@NullMarked
package dev.holdfast.disk.graph;

import org.jspecify.annotations.NullMarked;
