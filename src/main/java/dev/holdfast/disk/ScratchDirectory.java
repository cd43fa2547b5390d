package dev.holdfast.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** A temporary directory, which is deleted on close. One that a crash leaves is deleted when its disk or replica is next opened. */
public record ScratchDirectory(Path directory) implements Closeable {
    public static ScratchDirectory below(Path parent) throws IOException {
        return new ScratchDirectory(
                Files.createDirectories(parent.resolve(UUID.randomUUID().toString())));
    }

    @Override
    public void close() throws IOException {
        DurableFiles.deleteTree(directory);
    }
}
