package dev.holdfast.app.embedded;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/** Files that only their owner can read, and that a crash leaves either whole or absent. */
public final class PrivateFiles {
    private PrivateFiles() {}

    /** Reads the secret in {@code file}. If there is no secret yet, one is generated first. */
    public static Secret secret(Path file) throws IOException {
        if (!Files.exists(file) || Files.readString(file).isBlank()) {
            write(file, Secret.random().reveal() + "\n");
        }
        return new Secret(Files.readString(file).replace("\uFEFF", "").strip());
    }

    public static void write(Path file, String text) throws IOException {
        // A temporary file is created with mode 0600.
        Path draft = Files.createTempFile(file.resolveSibling("."), ".draft", "");
        Files.writeString(draft, text, StandardOpenOption.SYNC);
        moveIntoPlace(draft, file);
    }

    public static void createDirectory(Path directory) throws IOException {
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    static void moveIntoPlace(Path draft, Path target) throws IOException {
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        DurableFiles.sync(target.resolveSibling("."));
    }

    /** A path at which to build {@code target}, cleared of whatever an interrupted attempt left there. */
    static Path draftOf(Path target) throws IOException {
        Path draft = target.resolveSibling(target.getFileName() + ".draft");
        DurableFiles.deleteTree(draft);
        return draft;
    }
}
