package dev.holdfast.feature.history.archive;

import java.util.Map;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;

/**
 * One entry of an archive.
 *
 * @param name the prefix and the path, with one character for each byte. A directory's name ends with a slash
 * @param attributes as {@link Attributes#of} gives them
 */
record ArchiveEntry(String name, Kind kind, ObjectId id, Map<String, String> attributes) {
    enum Kind {
        DIRECTORY,
        FILE,
        EXECUTABLE,
        SYMLINK;

        /** A submodule is an empty directory. */
        static Kind of(FileMode mode) {
            return switch (mode.getBits() & FileMode.TYPE_MASK) {
                case FileMode.TYPE_FILE -> (mode.getBits() & 0100) == 0 ? FILE : EXECUTABLE;
                case FileMode.TYPE_SYMLINK -> SYMLINK;
                default -> DIRECTORY;
            };
        }
    }

    static ArchiveEntry directory(String name) {
        return new ArchiveEntry(name, Kind.DIRECTORY, ObjectId.zeroId(), Map.of());
    }

    /** Whether the attribute is set, without a value. */
    boolean has(String attribute) {
        return Attributes.SET.equals(attributes.get(attribute));
    }
}
