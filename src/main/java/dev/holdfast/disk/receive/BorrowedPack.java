package dev.holdfast.disk.receive;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.IncomingPack;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.platform.errors.Cause;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * A pack of another repository's objects, for the time of one read. It lies outside every replica, is never synced, and is deleted on
 * close. Every method may block. Not thread-safe.
 */
public final class BorrowedPack implements Closeable {
    private final ObjectStore store;
    private final Disk disk;
    private final ScratchDirectory directory;
    private final ObjectDirectory objects;
    private @Nullable BorrowedReader reader;

    /** The pack is empty until it is {@linkplain #receive received}. */
    public BorrowedPack(ObjectStore store) throws IOException {
        this.store = store;
        this.disk = store.resources().disk();
        this.directory = disk.scratch();
        this.objects = JGitSetup.objectDirectory(directory.directory());
    }

    /** The pack is written whole before memory is claimed to index it, because its sender holds a claim until then. */
    public BorrowedReader receive(InputStream content) throws IOException {
        Path pack = PackKind.INCOMING.newName(
                Files.createDirectory(directory.directory().resolve("pack")));
        try (OutputStream out = disk.create(PackFiles.part(pack, PackFiles.PACK))) {
            content.transferTo(out);
        }
        index(pack);
        reader = new BorrowedReader(objects, pack, store.memory());
        return reader;
    }

    @Override
    public void close() throws IOException {
        if (reader != null) {
            reader.close();
        }
        objects.close();
        directory.close();
    }

    private void index(Path pack) throws IOException {
        try (PackLimits limits = store.resources().limits(PackOrigin.REPLICA);
                ObjectReader stored = store.unmeteredReader();
                IncomingPack parser = IncomingPack.spooled(
                        stored,
                        FileChannel.open(PackFiles.part(pack, PackFiles.PACK), StandardOpenOption.READ),
                        limits)) {
            try {
                parser.read(IncomingPack.ObjectCheck.NONE, store.resources().assistants());
            } catch (IOException e) {
                throw Cause.UNAVAILABLE.because("The other repository's objects did not arrive whole. Try again.");
            }
            try (OutputStream out = disk.create(PackFiles.part(pack, PackFiles.INDEX))) {
                parser.scan().writeIndex(out);
            }
        }
    }
}
