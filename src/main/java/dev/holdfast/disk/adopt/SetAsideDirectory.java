package dev.holdfast.disk.adopt;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.model.RepositoryId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Where adoption puts files that must neither stay in a replica nor be destroyed. Each file keeps its relative path. */
final class SetAsideDirectory {
    static final String DIRECTORY = "holdfast-adoption";

    private final Path replica;
    private final Path directory;
    private final List<String> moved = new ArrayList<>();

    SetAsideDirectory(Path replica, RepositoryId id) {
        this.replica = replica;
        // The random suffix avoids a clash if a restored database gives out the same ID again.
        this.directory = replica.resolve(DIRECTORY)
                .resolve(id + "-" + UUID.randomUUID().toString().substring(0, 8));
    }

    void move(Path file) throws IOException {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            DurableFiles.move(file, destination(file));
        }
    }

    /** Copies instead of moving, for a file that is about to be replaced and must not be absent meanwhile. */
    void copy(Path file) throws IOException {
        if (Files.exists(file)) {
            DurableFiles.createDirectories(directory);
            DurableFiles.write(destination(file), out -> Files.copy(file, out));
        }
    }

    String relativePath() {
        return replica.relativize(directory).toString();
    }

    List<String> contents() {
        return moved;
    }

    private Path destination(Path file) {
        Path relative = replica.relativize(file);
        moved.add(relative.toString());
        return directory.resolve(relative);
    }
}
