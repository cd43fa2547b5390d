package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.block;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.OutgoingPack;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * A replica's part in a backup: it takes a {@link BackupSnapshot} and streams the bundle. The whole backup counts as one read, so objects
 * that housekeeping prunes meanwhile stay readable for it.
 */
@Singleton
public class BackupHandler implements Storage.TransferHandler<BackupHandler.BackUp> {
    private final BackupSnapshot snapshot;
    private final FreshReplicas freshReplicas;
    private final Disk disk;

    BackupHandler(BackupSnapshot snapshot, FreshReplicas freshReplicas, Disk disk) {
        this.snapshot = snapshot;
        this.freshReplicas = freshReplicas;
        this.disk = disk;
    }

    /** Asks for a backup. The output is a {@link BackupFile}. */
    @Storage.WireName("BackUp")
    public record BackUp(ReplicaTarget target) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(BackUp transfer, Multi<Buffer> input) {
        return freshReplicas.stream(transfer.target(), input, (replica, in, out) -> send(replica, out));
    }

    private void send(OpenReplica replica, OutputStream out) throws IOException {
        try (ScratchDirectory work = disk.scratch()) {
            Path manifest = work.directory().resolve("manifest");
            Path listingFile = work.directory().resolve("listing");
            Repository repository = block(snapshot.take(replica.stamp().id(), manifest));
            MessageDigest digest = DigestUtils.getSha256Digest();
            OutgoingPack pack;
            try (OutputStream lines = new BufferedOutputStream(
                            new DigestOutputStream(disk.sparingReserve(Files.newOutputStream(listingFile)), digest));
                    ObjectReader reader = replica.objects().reader()) {
                RefListWriter listing = new RefListWriter(replica, reader, repository, lines);
                BackupManifest.visit(manifest, listing);
                // The node that restores the backup is taken to have as much memory as this one.
                pack = new OutgoingPack(replica.objects(), listing.tips, List.of(), PackLimits.objectsWithinBudget());
                if (pack.partObjects().isPresent()) {
                    BackupFile.writePartsEntry(
                            listing.tips.get(0), pack.partObjects().getAsInt(), lines);
                }
            }
            Files.writeString(manifest, BackupManifest.listing(BackupFile.hex(digest)), StandardOpenOption.APPEND);
            BackupFile.writeHeader(manifest, listingFile, out);
            pack.write(out, manifest);
        }
    }

    /** Writes the bundle's list of refs, and collects their targets. Each pin whose commit exists is listed, written or not. */
    private static final class RefListWriter implements BackupManifest.Visitor {
        private final List<ObjectId> tips = new ArrayList<>();
        private final OpenReplica replica;
        private final ObjectReader reader;
        private final Repository repository;
        private final OutputStream out;
        private @Nullable Sha lastPin;

        RefListWriter(OpenReplica replica, ObjectReader reader, Repository repository, OutputStream out) {
            this.reader = reader;
            this.replica = replica;
            this.repository = repository;
            this.out = out;
        }

        @Override
        public void ref(RefsTable.Ref ref) throws IOException {
            if (ref.name().value().equals(Constants.R_HEADS + repository.defaultBranch())) {
                add(ref.sha(), Constants.HEAD);
            }
            add(ref.sha(), ref.name().value());
        }

        @Override
        public void pin(PinWithOwner pin) throws IOException {
            Sha sha = pin.sha();
            if (!sha.equals(lastPin)
                    && (pin.state() == PinState.KEPT
                            || replica.objects().find(List.of(sha)).get(sha) == ObjectType.COMMIT)) {
                add(sha, RefName.keepAround(sha).value());
            }
            lastPin = sha;
        }

        private void add(Sha sha, String name) throws IOException {
            if (!reader.has(sha.objectId())
                    && !replica.objects().absent(List.of(sha)).isEmpty()) {
                throw Cause.UNAVAILABLE.because("Repository " + repository.id() + " lacks the object of " + name
                        + ". Try again, and if that fails too, have it verified.");
            }
            tips.add(sha.objectId());
            out.write((sha + " " + name + "\n").getBytes(UTF_8));
        }
    }
}
