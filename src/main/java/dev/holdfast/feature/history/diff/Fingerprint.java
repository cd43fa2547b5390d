package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ObjectStart;

/**
 * A summary of a file, for measuring how similar two files are. The file is cut into pieces that end with a line or after 64 bytes, and the
 * summary counts the bytes for each piece's hash. A diff prints the similarity, so the hash and the treatment of CR LF must be Git's.
 * JGit's {@code SimilarityIndex} differs in both. As in Git 2.39, an unfinished piece at the end of the file does not count.
 */
final class Fingerprint {
    /** The similarity of equal files. */
    static final int SAME = 60_000;

    private static final int MAX_PIECE_BYTES = 64;
    private static final int HASHES = 107_927;

    /** Each hash that the file has, followed by its number of bytes. */
    private final int[] counts;

    private Fingerprint(int[] counts) {
        this.counts = counts;
    }

    /** The summary of one file at a time, in a form that is large but finds a hash at once. */
    static final class Table {
        static final int BYTES = 2 * HASHES * Integer.BYTES;

        private final int[] bytesByHash = new int[HASHES];
        private final int[] hashes = new int[HASHES];
        private int used;

        /** Replaces what the table held. */
        void fill(byte[] content) {
            while (used > 0) {
                bytesByHash[hashes[--used]] = 0;
            }
            boolean text = !ObjectStart.isBinary(content, content.length);
            long state = 0;
            int pieceBytes = 0;
            for (int i = 0; i < content.length; i++) {
                if (text && content[i] == '\r' && i + 1 < content.length && content[i + 1] == '\n') {
                    continue;
                }
                // The byte is added to the upper half, so that no carry reaches the lower.
                state = Long.rotateLeft(state, 7) + (Byte.toUnsignedLong(content[i]) << Integer.SIZE);
                if (++pieceBytes == MAX_PIECE_BYTES || content[i] == '\n') {
                    int hash = (int) (state >>> Integer.SIZE) + 97 * (int) state;
                    add(Integer.remainderUnsigned(hash, HASHES), pieceBytes);
                    state = 0;
                    pieceBytes = 0;
                }
            }
        }

        Fingerprint fingerprint() {
            int[] counts = new int[2 * used];
            for (int i = 0; i < used; i++) {
                counts[2 * i] = hashes[i];
                counts[2 * i + 1] = bytesByHash[hashes[i]];
            }
            return new Fingerprint(counts);
        }

        private void add(int hash, int bytes) {
            if (bytesByHash[hash] == 0) {
                hashes[used++] = hash;
            }
            bytesByHash[hash] += bytes;
        }
    }

    /** How many of this file's bytes the other file has too. */
    long bytesAlsoIn(Table other) {
        long common = 0;
        for (int i = 0; i < counts.length; i += 2) {
            common += Math.min(counts[i + 1], other.bytesByHash[counts[i]]);
        }
        return common;
    }

    /** The number of different hashes. */
    int size() {
        return counts.length / 2;
    }

    int bytesInMemory() {
        return counts.length * Integer.BYTES;
    }
}
