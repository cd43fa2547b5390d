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

/** Where adoption puts what must not stay in a replica and must not be destroyed either. Each thing keeps its relative path. */
final class SetAsideDirectory {
    static final String DIRECTORY = "holdfast-adoption";

    private final Path replica;
    private final Path place;
    private final List<String> moved = new ArrayList<>();

    SetAsideDirectory(Path replica, RepositoryId id) {
        this.replica = replica;
        // The suffix is for an ID that a restored database gives again.
        this.place = replica.resolve(DIRECTORY)
                .resolve(id + "-" + UUID.randomUUID().toString().substring(0, 8));
    }

    void move(Path file) throws IOException {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            DurableFiles.move(file, destination(file));
        }
    }

    /** For a file that is about to be replaced, and must not be absent meanwhile. */
    void copy(Path file) throws IOException {
        if (Files.exists(file)) {
            DurableFiles.createDirectories(place);
            DurableFiles.write(destination(file), out -> Files.copy(file, out));
        }
    }

    /** Relative to the replica. */
    String place() {
        return replica.relativize(place).toString();
    }

    List<String> contents() {
        return moved;
    }

    private Path destination(Path file) {
        Path relative = replica.relativize(file);
        moved.add(relative.toString());
        return place.resolve(relative);
    }
}
