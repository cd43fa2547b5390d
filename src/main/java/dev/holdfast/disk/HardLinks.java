package dev.holdfast.disk;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import org.eclipse.jgit.errors.CorruptObjectException;

/**
 * Shares files between the replicas of a fork network. That is safe because Holdfast never changes a pack, an index or a commit graph in
 * place: it writes a new file, and renames it. Every method blocks.
 */
public final class HardLinks {
    private HardLinks() {}

    /** A file, whichever name it is reached by. Its size and time tell it from a deleted file whose number it has taken over. */
    public record Inode(Object key, long bytes, FileTime modified) {}

    /** Returns false if the file system cannot link the file: it has no hard links, or too many, or the paths are on two mounts. */
    public static boolean link(Path existing, Path link) throws IOException {
        try {
            Files.createLink(link, existing);
            return true;
        } catch (NoSuchFileException | FileAlreadyExistsException e) {
            throw e;
        } catch (FileSystemException | UnsupportedOperationException cannotLink) {
            return false;
        }
    }

    /** Copies and closes a file that could not be linked. The file must end in its own checksum, so that no damage is copied. */
    public static void copy(FileChannel source, Path to, Disk disk) throws IOException {
        try (source) {
            disk.requireRoom(source.size());
            disk.write(to, out -> {
                if (!Checksums.copy(Channels.newInputStream(source), source.size(), out)) {
                    throw new CorruptObjectException(to.getFileName() + " has the wrong checksum");
                }
            });
        }
    }

    public static boolean isShared(Path file) throws IOException {
        return count(file) > 1;
    }

    /** How many names the file has. It is 0 if the file is gone. */
    public static int count(Path file) throws IOException {
        try {
            return (Integer) Files.getAttribute(file, "unix:nlink");
        } catch (NoSuchFileException gone) {
            return 0;
        }
    }

    /** Empty if the file is gone. */
    public static Optional<Inode> inode(Path file) throws IOException {
        try {
            BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
            return Optional.of(new Inode(found.fileKey(), found.size(), found.lastModifiedTime()));
        } catch (NoSuchFileException gone) {
            return Optional.empty();
        }
    }
}
