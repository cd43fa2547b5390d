package dev.holdfast.disk.receive;

import dev.holdfast.disk.pack.FileClaim;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.input.ProxyInputStream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ObjectStream;

/**
 * Reads a {@link BorrowedPack}, and claims memory for the object that is being read. It fails with {@code unavailable} and never with an
 * I/O error, which would be taken for damage to the replica that the work runs on. Not thread-safe.
 */
public final class BorrowedReader extends HashingReader {
    private final Path pack;
    private final PackIndex index;
    private final ObjectReader sizes;
    private final FileClaim file;

    BorrowedReader(ObjectDirectory objects, Path pack, MemoryClaim memory) {
        super(objects);
        this.pack = PackFiles.part(pack, PackFiles.PACK);
        this.index = orUnavailable(
                () -> PackIndex.open(PackFiles.part(pack, PackFiles.INDEX).toFile()));
        this.sizes = objects.newReader();
        this.file = new FileClaim(memory);
    }

    /** JGit would answer no for a pack that it cannot read. */
    @Override
    public boolean has(AnyObjectId id) {
        return index.hasObject(id);
    }

    @Override
    public long getObjectSize(AnyObjectId id, int type) {
        return orUnavailable(() -> sizes.getObjectSize(id, type));
    }

    @Override
    public ObjectLoader open(AnyObjectId id, int type) {
        return orUnavailable(() -> {
            claim(id);
            ObjectLoader object = super.open(id, type);
            return object.isLarge() ? new Streamed(object) : object;
        });
    }

    @Override
    public void close() {
        super.close();
        sizes.close();
    }

    private void claim(AnyObjectId id) throws IOException {
        file.giveBack();
        long size = getObjectSize(id, OBJ_ANY);
        if (size > FileClaim.SMALL) {
            file.take(size, isDelta(id));
        }
    }

    private boolean isDelta(AnyObjectId id) throws IOException {
        try (RandomAccessFile entries = new RandomAccessFile(pack.toFile(), "r")) {
            entries.seek(index.findOffset(id));
            int type = (entries.readUnsignedByte() >> 4) & 7;
            return type == Constants.OBJ_OFS_DELTA || type == Constants.OBJ_REF_DELTA;
        }
    }

    private static <T> T orUnavailable(IOSupplier<T> read) {
        try {
            return read.get();
        } catch (IOException | UncheckedIOException e) {
            throw unreadable();
        }
    }

    private static Problem unreadable() {
        return Cause.UNAVAILABLE.because(
                "The objects that were borrowed from the other repository cannot be read. Try again.");
    }

    /** An object that is read only after it has been opened. */
    private static final class Streamed extends ObjectLoader.Filter {
        private final ObjectLoader object;

        Streamed(ObjectLoader object) {
            this.object = object;
        }

        @Override
        protected ObjectLoader delegate() {
            return object;
        }

        @Override
        public byte[] getCachedBytes() {
            return orUnavailable(object::getCachedBytes);
        }

        @Override
        public byte[] getCachedBytes(int sizeLimit) {
            return orUnavailable(() -> object.getCachedBytes(sizeLimit));
        }

        @Override
        public ObjectStream openStream() {
            return new ObjectStream.Filter(
                    getType(), getSize(), new ProxyInputStream(orUnavailable(object::openStream)) {
                        @Override
                        protected void handleIOException(IOException e) {
                            throw unreadable();
                        }
                    });
        }
    }
}
