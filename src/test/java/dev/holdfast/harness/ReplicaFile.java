package dev.holdfast.harness;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The kinds of file that a replica is made of. */
public enum ReplicaFile {
    PACK("objects/pack", ".*\\.pack"),
    INDEX("objects/pack", ".*\\.idx"),
    BITMAP("objects/pack", ".*\\.bitmap"),
    COMMIT_GRAPH("objects/info", "commit-graph"),
    /** A table, or the list of tables. */
    REFTABLE("reftable", ".*\\.ref|tables\\.list"),
    STAMP("", "holdfast-replica"),
    UNREACHABLE_LIST("", "holdfast-unreachable"),
    PACK_LIST("", "holdfast-packs");

    private final String directory;
    private final String names;

    ReplicaFile(String directory, String names) {
        this.directory = directory;
        this.names = names;
    }

    /** The replica's files of this kind that are not empty, by name. */
    public List<Path> in(Path replica) {
        return Stream.ofNullable(replica.resolve(directory).toFile().listFiles())
                .flatMap(Stream::of)
                .filter(file -> file.getName().matches(names) && file.length() > 0)
                .map(File::toPath)
                .sorted()
                .toList();
    }

    /** The file with the same name and another extension, such as a pack's index. */
    public static Path beside(Path file, String extension) {
        return file.resolveSibling(file.getFileName().toString().replaceFirst("\\w+$", extension));
    }
}
