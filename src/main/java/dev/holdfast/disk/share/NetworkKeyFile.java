package dev.holdfast.disk.share;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The file {@code holdfast-network}, which holds the {@linkplain ReplicaTarget#networkKey key} of a replica's fork network as one
 * decimal number. Only a replica whose origin has another key has this file. Every method blocks.
 */
public final class NetworkKeyFile {
    private static final String FILE = "holdfast-network";

    private NetworkKeyFile() {}

    /** Returns empty if the file is absent or holds no number. */
    public static Optional<Long> read(Path replica) throws IOException {
        try {
            return Optional.of(Long.valueOf(
                    Files.readString(replica.resolve(FILE), ISO_8859_1).strip()));
        } catch (NoSuchFileException | NumberFormatException unreadable) {
            return Optional.empty();
        }
    }

    /**
     * Writes the key, unless the file has it or the directory is no replica of this repository. The file is written in place, so that a
     * replica which has just been removed stays gone.
     */
    public static void ensure(Path replica, RepositoryId id, long origin, long key) throws IOException {
        Optional<Stamp> own = Stamp.read(replica).filter(stamp -> stamp.belongsTo(id, origin));
        if (own.isPresent() && !read(replica).equals(Optional.of(key))) {
            DurableFiles.write(replica.resolve(FILE), out -> out.write((key + "\n").getBytes(ISO_8859_1)));
            DurableFiles.sync(replica);
        }
    }

    public static void delete(Path replica) throws IOException {
        Files.deleteIfExists(replica.resolve(FILE));
    }
}
