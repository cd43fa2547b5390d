package dev.holdfast.disk;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.http.Streams;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;

/** File operations that survive a power loss. Holdfast needs its own, because JGit syncs few files and no directories. */
public final class DurableFiles {
    private static final int MOVE_TRIES = 100;

    private DurableFiles() {}

    /** Produces a file's content. */
    @FunctionalInterface
    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    /** Syncs a file or a directory. */
    public static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Writes and syncs a file that nobody reads yet. */
    public static void write(Path file, Content content) throws IOException {
        write(Files.newOutputStream(file), content);
        sync(file);
    }

    /** Writes through a buffer, and closes the stream. */
    static void write(OutputStream file, Content content) throws IOException {
        try (file;
                OutputStream out = new BufferedOutputStream(file, Streams.CHUNK)) {
            content.writeTo(out);
        }
    }

    /** Replaces a file as a whole: temporary file, sync, rename, sync the directory. */
    public static void replace(Path file, Content content) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + ".new");
        write(temporary, content);
        move(temporary, file);
    }

    /** Renames a file or a directory, and syncs its new parent. Missing parents are created, and again if they are removed as empty. */
    public static void move(Path from, Path to) throws IOException {
        Path parent = requireNonNull(to.getParent());
        for (int tries = 1; ; tries++) {
            try {
                createDirectories(parent);
                Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
                break;
            } catch (NoSuchFileException e) {
                if (tries == MOVE_TRIES || !Files.exists(from, LinkOption.NOFOLLOW_LINKS)) {
                    throw e;
                }
            }
        }
        sync(parent);
    }

    /** Removes the parents of a path that are empty, up to and including {@code top}. A {@link #move} into them may run meanwhile. */
    public static void removeEmptyParents(Path path, Path top) {
        Path parent = path.getParent();
        while (parent != null && parent.startsWith(top) && removeIfEmpty(parent)) {
            parent = parent.getParent();
        }
    }

    /** Tells whether the directory is gone. A link to a directory stays. */
    private static boolean removeIfEmpty(Path directory) {
        return Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                ? directory.toFile().delete()
                : Files.notExists(directory, LinkOption.NOFOLLOW_LINKS);
    }

    public static void createDirectories(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            Path parent = requireNonNull(directory.getParent());
            createDirectories(parent);
            try {
                Files.createDirectory(directory);
            } catch (FileAlreadyExistsException e) {
                // Another thread was first. If its directory is gone again, this throws what a move tries again for.
                if (!Files.readAttributes(directory, BasicFileAttributes.class).isDirectory()) {
                    throw e;
                }
            }
            sync(parent);
        }
    }

    /** Opens a file for reading. Returns empty if the file does not exist. */
    public static Optional<FileChannel> openIfThere(Path file) throws IOException {
        try {
            return Optional.of(FileChannel.open(file));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }

    /** The directory's entries, or none if it does not exist. */
    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
    }

    /** Deletes a tree if it exists, without following links. */
    public static void deleteTree(Path root) throws IOException {
        FileUtils.delete(root.toFile(), FileUtils.RECURSIVE | FileUtils.SKIP_MISSING);
    }
}
