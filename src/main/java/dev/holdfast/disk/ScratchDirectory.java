package dev.holdfast.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** A directory for work in progress, which goes when it is closed. What a crash leaves is swept when its parent is next opened. */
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
