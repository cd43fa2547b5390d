package dev.holdfast.disk.graph;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.internal.storage.commitgraph.ChangedPathFilter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.EmptyTreeIterator;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.eclipse.jgit.treewalk.filter.TreeFilter;
import org.jspecify.annotations.Nullable;

/**
 * Computes changed-path filters with bounded work. A change that is too large gets the filter that has every path. JGit's own computation
 * counts only files, so it never ends on trees that repeat each other into billions of empty directories.
 */
final class PathFilters {
    /** As in Git. Directories count too. */
    private static final int MAX_PATHS = 512;

    private static final int MAX_PATH_BYTES = 4096;
    private static final int MAX_TREE_BYTES = 8 << 20;

    private PathFilters() {}

    /** The filter of the paths at which two trees differ. {@code before} is null for a commit without parents. */
    static byte[] between(ObjectReader reader, @Nullable ObjectId before, ObjectId after) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        compute(new BoundedReader(reader), before, after).writeTo(bytes);
        return bytes.toByteArray();
    }

    private static ChangedPathFilter compute(ObjectReader reader, @Nullable ObjectId before, ObjectId after)
            throws IOException {
        try (TreeWalk walk = new TreeWalk(reader)) {
            walk.setFilter(TreeFilter.ANY_DIFF);
            if (before == null) {
                walk.addTree(new EmptyTreeIterator());
            } else {
                walk.addTree(before);
            }
            walk.addTree(after);
            Set<ByteBuffer> paths = new HashSet<>();
            for (int count = 1; walk.next(); count++) {
                if (count > MAX_PATHS || walk.getPathLength() > MAX_PATH_BYTES) {
                    return ChangedPathFilter.FULL;
                }
                paths.add(ByteBuffer.wrap(walk.getRawPath()));
                if (walk.isSubtree()) {
                    walk.enterSubtree();
                }
            }
            return ChangedPathFilter.fromPaths(paths);
        } catch (LargeObjectException tooLarge) {
            return ChangedPathFilter.FULL;
        }
    }

    private static final class BoundedReader extends ObjectReader.Filter {
        private final ObjectReader delegate;
        private long bytes;

        BoundedReader(ObjectReader delegate) {
            this.delegate = delegate;
        }

        @Override
        protected ObjectReader delegate() {
            return delegate;
        }

        @Override
        public ObjectLoader open(AnyObjectId id, int type) throws IOException {
            ObjectLoader tree = super.open(id, type);
            bytes += tree.getSize();
            if (bytes > MAX_TREE_BYTES) {
                throw new LargeObjectException(id);
            }
            return tree;
        }
    }
}
