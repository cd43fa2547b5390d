package dev.holdfast.feature.history.diff;

import java.util.Arrays;

/**
 * What a file's similarity to another is measured by: its bytes, counted by the hash of the piece that they are in. A piece ends
 * with a line, or after 64 bytes. The percentage is printed in a diff, so this uses Git's hash and Git's treatment of CR LF. JGit's
 * {@code SimilarityIndex} differs in both, and gives other numbers.
 */
final class Fingerprint {
    /** The similarity of equal files. */
    static final int SAME = 60_000;

    private static final int MAX_PIECE_BYTES = 64;
    private static final int HASHES = 107_927;

    private final int fileBytes;

    /** A hash in the upper half of each, and its number of bytes in the lower half. Sorted. */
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
