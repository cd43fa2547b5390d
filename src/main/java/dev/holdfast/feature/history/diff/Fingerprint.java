package dev.holdfast.feature.history.diff;

import java.util.Arrays;

/**
 * A summary of a file, for measuring how similar two files are. The file is cut into pieces that end with a line or after 64 bytes, and the
 * summary counts the bytes for each piece's hash. A diff prints the similarity, so the hash and the treatment of CR LF must be Git's.
 * JGit's {@code SimilarityIndex} differs in both.
 */
final class Fingerprint {
    /** The similarity of equal files. */
    static final int SAME = 60_000;

    private static final int MAX_PIECE_BYTES = 64;
    private static final int HASHES = 107_927;

    private final int fileBytes;

    /** Sorted. Each element has a hash in its upper half, and the number of bytes with that hash in its lower half. */
    private final long[] counts;

    private Fingerprint(int fileBytes, long[] counts) {
        this.fileBytes = fileBytes;
        this.counts = counts;
    }

    static Fingerprint of(byte[] content) {
        boolean text = !FileVersion.isBinary(content);
        int[] bytesByHash = new int[HASHES];
        long state = 0;
        int pieceBytes = 0;
        for (int i = 0; i < content.length; i++) {
            if (text && content[i] == '\r' && i + 1 < content.length && content[i + 1] == '\n') {
                continue;
            }
            // The byte is added to the upper half, so that no carry reaches the lower.
            state = Long.rotateLeft(state, 7) + ((long) Byte.toUnsignedInt(content[i]) << Integer.SIZE);
            if (++pieceBytes == MAX_PIECE_BYTES || content[i] == '\n' || i + 1 == content.length) {
                bytesByHash[Integer.remainderUnsigned(upper(state) + 97 * (int) state, HASHES)] += pieceBytes;
                state = 0;
                pieceBytes = 0;
            }
        }
        long[] counts = new long[Math.min(HASHES, content.length)];
        int used = 0;
        for (int hash = 0; hash < HASHES; hash++) {
            if (bytesByHash[hash] > 0) {
                counts[used++] = (long) hash << Integer.SIZE | bytesByHash[hash];
            }
        }
        return new Fingerprint(content.length, Arrays.copyOf(counts, used));
    }

    /** The share of the larger file that the other has too, out of {@link #SAME}. */
    int similarity(Fingerprint other) {
        long common = 0;
        for (int mine = 0, theirs = 0; mine < counts.length && theirs < other.counts.length; ) {
            int order = Integer.compare(upper(counts[mine]), upper(other.counts[theirs]));
            if (order == 0) {
                common += Math.min((int) counts[mine], (int) other.counts[theirs]);
            }
            mine += order <= 0 ? 1 : 0;
            theirs += order >= 0 ? 1 : 0;
        }
        return (int) (common * SAME / Math.max(1, Math.max(fileBytes, other.fileBytes)));
    }

    int bytesInMemory() {
        return counts.length * Long.BYTES;
    }

    private static int upper(long bits) {
        return (int) (bits >>> Integer.SIZE);
    }
}
