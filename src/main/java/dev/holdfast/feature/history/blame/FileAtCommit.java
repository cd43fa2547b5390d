package dev.holdfast.feature.history.blame;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.TreePath;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The blamed file as one commit has it.
 *
 * @param commit the commit's number in the {@link History}
 */
record FileAtCommit(int commit, TreePath path, ObjectId blob) {}
