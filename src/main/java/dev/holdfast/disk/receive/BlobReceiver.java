package dev.holdfast.disk.receive;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.LimitedInputStream;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/** Takes one file that a client uploads through the {@link Quarantine}, in constant memory. */
@Singleton
public class BlobReceiver {
    /** JGit's parser takes no object that could not be an array. */
    private static final long MAX_BLOB_BYTES = Integer.MAX_VALUE - 8;

    private final Quarantine quarantine;
    private final Disk disk;
    private final long maxPackBytes;

    BlobReceiver(Quarantine quarantine, Disk disk, Settings settings) {
        this.quarantine = quarantine;
        this.disk = disk;
        this.maxPackBytes = settings.storage().maxPackBytes();
    }

    /**
     * Blocks until the blob is synced.
     *
     * @param hold names the blob's hold against pruning, which the caller must release
     */
    public Sha receive(OpenReplica replica, InputStream content, UUID hold, Quota quota) throws IOException {
        try (ScratchDirectory work =
                quarantine.requireWritable(replica).packs().files().scratch()) {
            // A blob's ID and its entry in a pack both begin with its size, which a client need not announce.
            Path file = work.directory().resolve("blob");
            try (OutputStream out = disk.create(file)) {
                new LimitedInputStream(quota.limitUpload(content, replica), this::requireFits).transferTo(out);
            }
            Sha blob = BlobPack.idOf(file);
            replica.writeHolds().hold(hold, List.of(blob));
            // An upload that is sent again must succeed, even if its first send has used up the quota.
            if (quota.isSet() && replica.objects().packs().holds(blob.objectId())) {
                return blob;
            }
            try (InputStream pack = BlobPack.open(file)) {
                quarantine.admit(replica, pack, PackOrigin.CLIENT, quota, Long.MAX_VALUE);
            }
            return blob;
        } catch (IOException e) {
            disk.rethrowIfFull(e);
            throw e;
        }
    }

    /** Fails with {@code too_large} unless a file of this size may be uploaded. */
    public void requireFits(long bytes) {
        if (bytes > MAX_BLOB_BYTES) {
            throw ErrorCode.TOO_LARGE.because("A file of 2 GiB or more is not supported.");
        }
        if (bytes > maxPackBytes) {
            throw ErrorCode.TOO_LARGE.because(
                    "The file is larger than " + maxPackBytes + " bytes. See HOLDFAST_MAX_PACK_SIZE.");
        }
    }
}
