package dev.holdfast.storage;

import java.io.BufferedInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/**
 * When each unreachable object was first seen to be so, in the file {@code holdfast-unreachable}: 20 bytes of ID and 8 of
 * epoch milliseconds each. Losing it only starts their grace period again.
 */
final class FirstSeen {
    private static final String FILE = "holdfast-unreachable";
    private static final int ENTRY = Constants.OBJECT_ID_LENGTH + Long.BYTES;

    private FirstSeen() {}

    static Map<ObjectId, Instant> read(Path replica) throws IOException {
        Map<ObjectId, Instant> times = new HashMap<>();
        try (InputStream in = new BufferedInputStream(Files.newInputStream(replica.resolve(FILE)))) {
            for (byte[] entry = in.readNBytes(ENTRY); entry.length == ENTRY; entry = in.readNBytes(ENTRY)) {
                times.put(
                        ObjectId.fromRaw(entry),
                        Instant.ofEpochMilli(ByteBuffer.wrap(entry).getLong(Constants.OBJECT_ID_LENGTH)));
            }
        } catch (NoSuchFileException none) {
            return times;
        }
        return times;
    }

    static void write(Path replica, Map<ObjectId, Instant> times) throws IOException {
        DurableFiles.replace(replica.resolve(FILE), stream -> {
            DataOutputStream out = new DataOutputStream(stream);
            for (Map.Entry<ObjectId, Instant> entry : times.entrySet()) {
                entry.getKey().copyRawTo(out);
                out.writeLong(entry.getValue().toEpochMilli());
            }
        });
    }
}
