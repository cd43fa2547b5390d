package dev.holdfast.storage;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** A directory for work in progress, which goes when it is closed. What a crash leaves is swept when its parent is next opened. */
public record Scratch(Path directory) implements Closeable {
    static Scratch below(Path parent) throws IOException {
        return new Scratch(
                Files.createDirectories(parent.resolve(UUID.randomUUID().toString())));
    }

    @Override
    public void close() throws IOException {
        DurableFiles.deleteTree(directory);
    }
}
