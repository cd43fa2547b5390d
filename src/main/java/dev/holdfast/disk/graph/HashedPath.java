package dev.holdfast.disk.graph;

import java.util.stream.IntStream;
import org.apache.commons.codec.digest.MurmurHash3;
import org.eclipse.jgit.internal.storage.commitgraph.ChangedPathFilter;

/**
 * A path, ready to be looked up in many changed-path filters. JGit's own lookup would hash it anew for each. The hashes are those of {@code
 * gitformat-commit-graph}, version 2.
 */
public final class HashedPath {
    private static final int FIRST_SEED = 0x293ae76f;
    private static final int SECOND_SEED = 0x7e646e2c;

    /** A filter that has a path also has its directories. Asking for a few of them too makes false hits rare. */
    private static final int MAX_DIRECTORIES = 8;

    private final int[] hashes;

    /** The path is not empty, and has no slash at either end. */
    public HashedPath(byte[] path) {
        hashes = IntStream.iterate(path.length, length -> length > 0, length -> length - 1)
                .filter(length -> length == path.length || path[length] == '/')
                .limit(1 + MAX_DIRECTORIES)
                .flatMap(length -> hashes(path, length))
                .toArray();
    }

    /** Whether the filter that lies between these offsets may have the path. Git writes no bytes for a filter that it did not compute. */
    boolean mayBeIn(byte[] filters, int from, int to) {
        int bits = (to - from) * Byte.SIZE;
        if (bits == 0) {
            return true;
        }
        for (int hash : hashes) {
            int bit = Integer.remainderUnsigned(hash, bits);
            if ((filters[from + bit / Byte.SIZE] & 1 << bit % Byte.SIZE) == 0) {
                return false;
            }
        }
        return true;
    }

    private static IntStream hashes(byte[] path, int length) {
        int first = MurmurHash3.hash32x86(path, 0, length, FIRST_SEED);
        int second = MurmurHash3.hash32x86(path, 0, length, SECOND_SEED);
        return IntStream.range(0, ChangedPathFilter.PATH_HASH_COUNT).map(round -> first + round * second);
    }
}
