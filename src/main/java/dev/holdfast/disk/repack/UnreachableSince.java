package dev.holdfast.disk.repack;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.replica.OpenReplica;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The file {@code holdfast-unreachable}, which records when each unreachable object was first seen to be so. It holds the repository's
 * origin (the nonce of generation 0), then 20 bytes of ID and 8 of epoch milliseconds for each object, then a SHA-1 of all that.
 *
 * <p>A wrong time could cut a grace period short, so a damaged file or another repository's is ignored. That only restarts the grace
 * periods.
 */
final class UnreachableSince {
    private static final String FILE = "holdfast-unreachable";

    private static final int ENTRY_BYTES = Constants.OBJECT_ID_LENGTH + Long.BYTES;

    private UnreachableSince() {}

    static Map<ObjectId, Instant> read(OpenReplica replica) throws IOException {
        Optional<byte[]> intact =
                Checksums.read(DurableFiles.openIfThere(replica.directory().resolve(FILE)));
        ByteBuffer content = ByteBuffer.wrap(intact.orElse(new byte[0]));
        Map<ObjectId, Instant> times = new HashMap<>();
        if (intact.isPresent() && content.getLong() == replica.stamp().origin()) {
            byte[] id = new byte[Constants.OBJECT_ID_LENGTH];
            while (content.remaining() > Checksums.LENGTH) {
                content.get(id);
                times.put(ObjectId.fromRaw(id), Instant.ofEpochMilli(content.getLong()));
            }
        }
        return times;
    }

    static void write(OpenReplica replica, Map<ObjectId, Instant> times, Disk disk) throws IOException {
        disk.requireRoomForFile((long) ENTRY_BYTES * times.size());
        DurableFiles.replace(replica.directory().resolve(FILE), file -> {
            DigestOutputStream hashed = new DigestOutputStream(file, Constants.newMessageDigest());
            DataOutputStream out = new DataOutputStream(hashed);
            out.writeLong(replica.stamp().origin());
            for (Map.Entry<ObjectId, Instant> entry : times.entrySet()) {
                entry.getKey().copyRawTo((OutputStream) out);
                out.writeLong(entry.getValue().toEpochMilli());
            }
            file.write(hashed.getMessageDigest().digest());
        });
    }
}
