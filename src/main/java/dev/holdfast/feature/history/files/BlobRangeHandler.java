package dev.holdfast.feature.history.files;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.commons.io.IOUtils;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectStream;

/**
 * Streams a part of a blob from a replica. Only the hash of the whole blob can tell whether the part is sound, and a large blob's hash is
 * checked when its end is read. So the whole blob is read, and the last chunk of the range is held back until then. If the blob is
 * damaged, the client gets an error or an answer that is shorter than its {@code Content-Length}.
 */
@Singleton
public class BlobRangeHandler implements Storage.TransferHandler<BlobRangeHandler.ReadBlobRange> {
    private final ReadRunner reads;

    BlobRangeHandler(ReadRunner reads) {
        this.reads = reads;
    }

    /** The range is not empty, and lies within the blob. */
    @Storage.WireName("ReadBlobRange")
    public record ReadBlobRange(ReplicaTarget target, Sha blob, ByteRange range) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReadBlobRange transfer, Multi<Buffer> input) {
        return reads.stream(
                transfer.target(), input, (read, out) -> send(read, transfer.blob(), transfer.range(), out));
    }

    private static void send(ReadContext read, Sha blob, ByteRange range, OutputStream out) throws IOException {
        try (ObjectStream in =
                read.reader().open(read.require(blob), Constants.OBJ_BLOB).openStream()) {
            int heldBack = (int) Math.min(range.length(), Streams.CHUNK);
            copy(read, in, range.start(), OutputStream.nullOutputStream());
            copy(read, in, range.length() - heldBack, out);
            byte[] lastChunk = IOUtils.readFully(in, heldBack);
            copy(read, in, in.getSize() - range.end(), OutputStream.nullOutputStream());
            out.write(lastChunk);
        }
    }

    private static void copy(ReadContext read, InputStream in, long bytes, OutputStream out) throws IOException {
        byte[] chunk = new byte[(int) Math.min(bytes, Streams.CHUNK)];
        for (long left = bytes; left > 0; left -= chunk.length) {
            read.checkLimit();
            int count = (int) Math.min(left, chunk.length);
            IOUtils.readFully(in, chunk, 0, count);
            out.write(chunk, 0, count);
        }
    }
}
