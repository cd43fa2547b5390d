package dev.holdfast.packing;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.eclipse.jgit.internal.storage.pack.DeltaIndex;
import org.eclipse.jgit.lib.ObjectLoader;

/** Encodes anew an object that is stored only as a delta, which no reader can rebuild but in memory. */
final class Encoder {
    /** A larger base is not indexed, which takes as much memory again. */
    private static final int MAX_BASE_BYTES = 4 << 20;
    /** Git refuses the delta that an empty object would get. */
    private static final int MIN_BYTES = 32;

    private final Graph graph;

    /** An entry's data, not yet compressed, and the base that it is a delta on, if any. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Encoded(int type, byte[] data, int base) {}

    Encoder(Graph graph) {
        this.graph = graph;
    }

    /** As a delta, if there is a base and that halves it. */
    Encoded encode(int object, int base) throws IOException {
        ObjectLoader loader = graph.open(object);
        int type = loader.getType();
        byte[] content = content(object, type, loader);
        if (base != Inventory.NONE && content.length >= MIN_BYTES && graph.size(base) <= MAX_BASE_BYTES) {
            ByteArrayOutputStream delta = new ByteArrayOutputStream();
            DeltaIndex index = new DeltaIndex(content(base, type, graph.open(base)));
            if (index.encode(delta, content, content.length / 2 + 1)) {
                return new Encoded(type, delta.toByteArray(), base);
            }
        }
        return new Encoded(type, content, Inventory.NONE);
    }

    /** No CRC has vouched for the deltas that it came from. */
    private byte[] content(int object, int type, ObjectLoader loader) throws IOException {
        graph.requireTrue(object, type, loader);
        return loader.getCachedBytes(Integer.MAX_VALUE);
    }
}
