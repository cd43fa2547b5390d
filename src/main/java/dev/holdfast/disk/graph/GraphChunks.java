package dev.holdfast.disk.graph;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Finds the chunks in the bytes of a commit graph, as {@code gitformat-commit-graph} lays them out. JGit keeps its own table private. */
final class GraphChunks {
    static final String COMMIT_IDS = "OIDL";
    static final String COMMIT_DATA = "CDAT";
    static final String FILTER_ENDS = "BIDX";
    static final String FILTERS = "BDAT";

    private static final Set<String> ALWAYS_WRITTEN = Set.of("OIDF", COMMIT_IDS, COMMIT_DATA, FILTER_ENDS, FILTERS);
    private static final String EXTRA_PARENTS = "EDGE";
    private static final int COUNT_OFFSET = 6;
    private static final int TABLE_OFFSET = 8;
    private static final int ROW_BYTES = 12;

    private final byte[] file;
    private final Map<String, Integer> rows = new HashMap<>();

    /** This and {@link #get} throw {@link IndexOutOfBoundsException} if the table points outside the file. */
    GraphChunks(byte[] file) {
        this.file = file;
        for (int chunk = 0; chunk < Byte.toUnsignedInt(file[COUNT_OFFSET]); chunk++) {
            int row = TABLE_OFFSET + chunk * ROW_BYTES;
            rows.put(new String(file, row, Integer.BYTES, ISO_8859_1), row);
        }
    }

    /** Stock Git writes further chunks. */
    boolean areThoseOfJGit() {
        return rows.keySet().containsAll(ALWAYS_WRITTEN)
                && rows.size() == ALWAYS_WRITTEN.size() + (rows.containsKey(EXTRA_PARENTS) ? 1 : 0);
    }

    /** A view of the chunk, through which it can be changed. */
    ByteBuffer get(String name) {
        ByteBuffer bytes = ByteBuffer.wrap(file);
        int row = requireNonNull(rows.get(name));
        int start = (int) bytes.getLong(row + Integer.BYTES);
        int end = (int) bytes.getLong(row + ROW_BYTES + Integer.BYTES);
        return bytes.slice(start, end - start);
    }
}
