package dev.holdfast.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Streams;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.commons.io.output.ProxyOutputStream;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.errors.PackInvalidException;
import org.eclipse.jgit.errors.PackMismatchException;

/**
 * This node's {@code repositories} directory. A file in it gives the disk an identity, so that a wiped or unmounted disk is noticed. Large
 * writes must leave a configured amount of space free, the <i>reserve</i>, so that a nearly full disk still takes small ones.
 */
@Singleton
public class Disk {
    /** Holdfast's own directory below the root. */
    public static final String OWN = ".holdfast";

    private static final Duration RETRY_WHEN_FULL = Duration.ofSeconds(5);
    private static final long SMALL_FILE_BYTES = 1 << 20;

    private final Path root;
    private final Path identityFile;
    private final Path scratch;
    private final long minFreeBytes;
    private final String node;
    private final UUID identity;

    Disk(Settings settings, MeterRegistry metrics) throws IOException {
        this.root = settings.repositoriesDir().toAbsolutePath().normalize();
        this.identityFile = root.resolve(OWN).resolve("disk-id");
        this.scratch = root.resolve(OWN).resolve("tmp");
        this.minFreeBytes = settings.storage().minFreeBytes();
        this.node = settings.node().name();
        DurableFiles.createDirectories(root.resolve(OWN));
        if (Files.notExists(identityFile)) {
            DurableFiles.replace(identityFile, out -> out.write((UUID.randomUUID() + "\n").getBytes(UTF_8)));
        }
        this.identity = UUID.fromString(Files.readString(identityFile).strip());
        DurableFiles.deleteTree(scratch);
        JGitSetup.install();
        Gauge.builder("holdfast.disk.free.bytes", root.toFile()::getUsableSpace).register(metrics);
        Gauge.builder("holdfast.disk.size.bytes", root.toFile()::getTotalSpace).register(metrics);
    }

    public UUID identity() {
        return identity;
    }

    public Path root() {
        return root;
    }

    public Path directory(String replicaPath) {
        Path directory = root.resolve(replicaPath).normalize();
        if (!directory.startsWith(root) || directory.equals(root)) {
            throw Input.invalid("replica_path", "must lie below the repositories directory");
        }
        return directory;
    }

    public ScratchDirectory scratch() throws IOException {
        requirePresent();
        return ScratchDirectory.below(scratch);
    }

    /** The directories that {@link #scratch} has made, and that are still in use. */
    public List<Path> scratchInUse() throws IOException {
        return DurableFiles.list(scratch);
    }

    public void requirePresent() {
        if (!Files.exists(identityFile)) {
            throw Cause.UNAVAILABLE
                    .because("The disk of the node " + node
                            + " is gone. Mount it again, or restart the node to go on with an empty one.")
                    .blaming(Blame.NODE);
        }
    }

    /** The free space beyond the reserve. Negative if part of the reserve is used. */
    public long spareBytes() {
        return root.toFile().getUsableSpace() - minFreeBytes;
    }

    public void requireRoom() {
        requireRoom(0);
    }

    /** Fails unless the reserve would still be free after writing this many bytes. */
    public void requireRoom(long bytes) {
        if (spareBytes() < bytes) {
            requirePresent();
            throw full();
        }
    }

    /** Whether a file of this size may be written. Up to 1 MiB always may, so that refs can still be deleted on a full disk. */
    public boolean hasRoomForFile(long bytes) {
        return bytes <= SMALL_FILE_BYTES || bytes <= spareBytes();
    }

    public void requireRoomForFile(long bytes) {
        if (bytes > SMALL_FILE_BYTES) {
            requireRoom(bytes);
        }
    }

    /** Wraps a stream so that it fails before using the reserve. Space is checked once per MiB, so a smaller file always passes. */
    public OutputStream sparingReserve(OutputStream file) {
        return new ProxyOutputStream(file) {
            private long bytesSinceCheck;

            @Override
            protected void beforeWrite(int length) {
                bytesSinceCheck += length;
                if (bytesSinceCheck >= SMALL_FILE_BYTES) {
                    requireRoom(SMALL_FILE_BYTES + length);
                    bytesSinceCheck = 0;
                }
            }
        };
    }

    /** Opens a new file for buffered writing, {@linkplain #sparingReserve sparing the reserve}. Closing it does not sync it. */
    public OutputStream create(Path file) throws IOException {
        return new BufferedOutputStream(sparingReserve(Files.newOutputStream(file)), Streams.CHUNK);
    }

    /** Writes and syncs a file that nobody reads yet, {@linkplain #sparingReserve sparing the reserve}. */
    public void write(Path file, DurableFiles.Content content) throws IOException {
        DurableFiles.write(sparingReserve(Files.newOutputStream(file)), content);
        DurableFiles.sync(file);
    }

    /** Translates what JGit or the file system threw during work on a replica into a {@link Problem}. No other code does so. */
    public Problem explain(RepositoryId id, Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof Problem problem) {
                return problem;
            }
        }
        if (failure instanceof OutOfMemoryError || failure instanceof LargeObjectException) {
            return Cause.RESOURCE_EXHAUSTED.because(
                    "The node " + node + " has too little memory for this. Try again, or give it more.");
        }
        Throwable cause = failure instanceof IOException ? failure : failure.getCause();
        if (!(cause instanceof IOException)) {
            return Problem.of(failure);
        }
        requirePresent();
        String message = Objects.toString(cause.getMessage(), cause.getClass().getSimpleName())
                .replace(root.toString(), "");
        if (saysFull(cause)) {
            return full();
        }
        if (isDamage(cause)) {
            return new Damage(ReplicaState.CORRUPT, id, message);
        }
        return Cause.UNAVAILABLE.because(
                "The node " + node + " cannot work on repository " + id + " (" + message + ").");
    }

    /** Reports a full disk as such. Call this first where an I/O failure would be blamed on the data that was being stored. */
    public void rethrowIfFull(Throwable failure) {
        if (saysFull(failure)) {
            throw full();
        }
    }

    public static boolean saysFull(Throwable failure) {
        String message = Objects.toString(failure.getMessage(), "");
        Throwable cause = failure.getCause();
        return message.contains("No space left on device")
                || message.contains("Disk quota exceeded")
                || (cause != null && saysFull(cause));
    }

    /** A missing object counts as damage too: a replica only admits an object together with everything that the object refers to. */
    private static boolean isDamage(Throwable failure) {
        return failure instanceof MissingObjectException
                || failure instanceof CorruptObjectException
                || failure instanceof IncorrectObjectTypeException
                || failure instanceof PackInvalidException
                || failure instanceof PackMismatchException;
    }

    private Problem full() {
        return Cause.RESOURCE_EXHAUSTED
                .because("The disk of the node " + node + " is full. Free some space, or make it larger.")
                .retryAfter(RETRY_WHEN_FULL)
                .blaming(Blame.NODE);
    }
}
