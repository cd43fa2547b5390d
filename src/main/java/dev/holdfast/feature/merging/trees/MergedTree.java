package dev.holdfast.feature.merging.trees;

import java.util.List;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The result of a merge. Its new objects are among the read's drafts.
 *
 * <p>With conflicts, the tree is the one that {@code git merge-tree} writes, markers and all. The conflicts are sorted by path, and name
 * each path once. Everything provisional in the tree is at one of their paths: a file with markers, one side's version that stands in for
 * a merge, or a file that was moved aside to {@code path~ours} or {@code path~theirs}. So the merge is resolved when each conflict's path
 * has been put, deleted, or moved away. Whoever applies resolutions must allow for three things:
 *
 * <ul>
 *   <li>A conflict's path may have no file in the tree. That is so for the old path of a file that the sides renamed differently, which
 *       has neither {@code oursSha} nor {@code theirsSha}. It needs no action, and deleting it must not be an error.
 *   <li>A resolution may need other paths too. To prefer the file {@code a~ours} to the directory {@code a}, a user deletes {@code a} and
 *       moves {@code a~ours} there.
 *   <li>Moving a file resolves nothing within it. If its kind {@link Conflict.Kind#mayHaveMarkers may have markers}, they would move too.
 * </ul>
 */
public record MergedTree(ObjectId tree, List<Conflict> conflicts) {}
