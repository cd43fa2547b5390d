package dev.holdfast.app.startup;

import dev.holdfast.app.embedded.PrivateFiles;
import dev.holdfast.app.move.MoveMarker;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;

/** The data directory, which one process locks at a time. The operating system drops the lock however that process ends. */
final class DataDirectory implements AutoCloseable {
    private final Path path;
    private final FileChannel lock;

    /** Creates the directory if need be, and locks it. */
    DataDirectory(Path path) {
        this(path, "Stop that node, or give this one its own directory.");
    }

    /** {@code remedy} ends the message if another process holds the lock. */
    DataDirectory(Path path, String remedy) {
        this.path = path;
        try {
            if (!Files.isDirectory(path)) {
                Files.createDirectories(path.resolve("..").normalize());
                PrivateFiles.createDirectory(path);
            }
            lock = FileChannel.open(path.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (lock.tryLock() == null) {
                lock.close();
                throw unusable("is in use by another node. " + remedy);
            }
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    static Path storesIn(Path path) {
        return path.resolve("stores");
    }

    Path stores() {
        return storesIn(path);
    }

    Path adminTokenFile() {
        return path.resolve("admin-token");
    }

    Secret adminToken() {
        try {
            return PrivateFiles.secret(adminTokenFile());
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** Writes the embedded stores' URLs as settings, in a file that a shell can source. No URL of a database that has moved remains. */
    void publish(Map<String, Secret> urls) {
        StringBuilder text = new StringBuilder();
        urls.forEach((setting, url) -> text.append(setting + "='" + url.reveal() + "'\n"));
        try {
            Path file = path.resolve("stores.env");
            if (!urls.isEmpty()) {
                PrivateFiles.write(file, text.toString());
            } else if (new MoveMarker(path).exists()) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private BadSetting unwritable(IOException cause) {
        return unusable("cannot be written (" + cause + "). Name a directory that this user may write to.");
    }

    private BadSetting unusable(String why) {
        return new BadSetting(OperatorSettings.DATA_DIR, "is " + path + ", which " + why);
    }
}
