package dev.holdfast.disk.receive;

import dev.holdfast.disk.LimitedInputStream;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * The most bytes that a replica's packs may take once a client's new objects are stored. The replica that receives the objects checks it
 * against its own packs, because the size in the catalog lags behind. The other replicas then copy those objects without a check.
 */
public record Quota(long bytes) {
    public static final Quota NONE = new Quota(Long.MAX_VALUE);

    /** A pack of this size is read whatever room is left, since it may be empty, or hold only objects that are stored already. */
    private static final long SMALL_PACK_BYTES = 64 * 1024;

    /** Takes a repository's {@code quota_bytes}, which is null if it has no quota. */
    public static Quota of(@Nullable Long bytes) {
        return bytes == null ? NONE : new Quota(bytes);
    }

    boolean isSet() {
        return !equals(NONE);
    }

    /** Makes the reading of a pack fail as soon as more has arrived than the replica has room for. */
    InputStream limit(InputStream pack, OpenReplica replica) {
        if (!isSet()) {
            return pack;
        }
        return cutOff(pack, bytes - replica.usage().bytes(), replica);
    }

    /**
     * As {@link #limit}, for a file, of which only the end tells how well it compresses, and whether it is stored already. So it is cut
     * off only if the replica has no room at all, and then not before it is larger than all that the replica has.
     */
    InputStream limitUpload(InputStream file, OpenReplica replica) {
        return hasRoomFor(1, replica) ? file : cutOff(file, replica.usage().bytes(), replica);
    }

    private InputStream cutOff(InputStream content, long allowed, OpenReplica replica) {
        return new LimitedInputStream(content, arrived -> {
            if (arrived > Math.max(allowed, SMALL_PACK_BYTES)) {
                throw exceeded(replica);
            }
        });
    }

    boolean hasRoomFor(long packBytes, OpenReplica replica) {
        return !isSet() || packBytes <= bytes - replica.usage().bytes();
    }

    Problem exceeded(OpenReplica replica) {
        String detail = "The repository takes " + replica.usage().bytes() + " bytes, and its quota of " + bytes
                + " bytes leaves no room for the new objects. Delete refs and let housekeeping free their space, or ask"
                + " an admin to raise quota_bytes.";
        return ErrorCode.TOO_LARGE.because(detail).nothingChanged();
    }
}
