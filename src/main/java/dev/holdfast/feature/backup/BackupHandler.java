package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.done;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.ObjectPuller;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.pins.PinRecords.Holding;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.DeletedForks;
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
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * A replica's part in a backup: it takes a snapshot of refs and pins, gets the objects for it, and streams the bundle. All
 * that counts as one read, so what housekeeping prunes meanwhile stays readable for it.
 */
@Singleton
public class BackupHandler implements Storage.TransferHandler<BackupHandler.BackUp> {
    private final Database database;
    private final Catalog catalog;
    private final PinRecords pinRecords;
    private final PinQueries pins;
    private final BackupSnapshot snapshot;
    private final FreshReplicas freshReplicas;
    private final Converger converger;
    private final ObjectPuller puller;
    private final Membership membership;
    private final Disk disk;
    private final DeletedForks deletedForks;

    BackupHandler(
            Database database,
            Catalog catalog,
            PinRecords pinRecords,
            PinQueries pins,
            BackupSnapshot snapshot,
            FreshReplicas freshReplicas,
            Converger converger,
            ObjectPuller puller,
            Membership membership,
            Disk disk,
            DeletedForks deletedForks) {
        this.database = database;
        this.catalog = catalog;
        this.pinRecords = pinRecords;
        this.pins = pins;
        this.snapshot = snapshot;
        this.freshReplicas = freshReplicas;
        this.converger = converger;
        this.puller = puller;
        this.membership = membership;
        this.disk = disk;
        this.deletedForks = deletedForks;
    }

    /** Its output is a {@link BackupFile}. */
    @Storage.WireName("BackUp")
    public record BackUp(ReplicaTarget target) implements Storage.Transfer {}

    @Override
    public Class<BackUp> type() {
        return BackUp.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(BackUp transfer, Multi<Buffer> input) {
        return freshReplicas.stream(transfer.target(), input, (replica, in, out) -> send(replica, out));
    }

    private void send(OpenReplica replica, OutputStream out) throws IOException {
        try (ScratchDirectory work = disk.scratch()) {
            Path manifest = work.directory().resolve("manifest");
            Path listingFile = work.directory().resolve("listing");
            Placement placement = snapshot.take(replica.stamp().id(), manifest)
                    .call(this::gatherObjects)
                    .await()
                    .indefinitely();
            MessageDigest digest = BackupFile.newDigest();
            List<Sha> tips;
            try (OutputStream lines = new BufferedOutputStream(
                            new DigestOutputStream(disk.sparingReserve(Files.newOutputStream(listingFile)), digest));
                    ObjectReader reader = replica.objects().reader()) {
                Listing listing = new Listing(replica, reader, placement.repository(), lines);
                BackupManifest.visit(manifest, listing);
                tips = listing.tips();
            }
            Files.writeString(manifest, BackupManifest.listing(BackupFile.hex(digest)), StandardOpenOption.APPEND);
            BackupFile.writeHeader(manifest, listingFile, out);
            BackupPack pack = new BackupPack(out);
            replica.objects().send(tips, List.of(), pack);
            pack.finishWith(manifest);
        }
    }

    /**
     * The commit of an unwritten pin may so far be only in the fork that it is to be copied from, or on another replica. It moves
     * from the one to the other, so they are asked in that order.
     */
    private Uni<Void> gatherObjects(Placement placement) {
        RepositoryId id = placement.id();
        return catchUp(placement)
                .chain(() -> pins.awaited(database, id))
                .call(() -> pinRecords
                        .borrowed(database, id)
                        .call(forks ->
                                Loops.each(forks.entrySet(), fork -> copy(fork.getKey(), fork.getValue(), placement))))
                .chain(shas -> catalog.placement(id)
                        // A pin may have been written since the snapshot.
                        .call(this::catchUp)
                        .chain(now -> puller.fromEveryHealthyPeer(now, shas)));
    }

    /** A replica that has been given up meanwhile cannot converge, and seldom needs to. The listing fails if it lacks an object. */
    private Uni<Void> catchUp(Placement placement) {
        return converger
                .reach(placement.target())
                .onFailure()
                .recoverWithUni(failure -> catalog.placement(placement.id())
                        .chain(now -> now.on(membership.self()).isPresent()
                                ? Uni.createFrom().failure(failure)
                                : done()));
    }

    private Uni<Void> copy(RepositoryId fork, List<Sha> shas, Placement into) {
        return catalog.placement(fork)
                .chain(source -> puller.from(
                        source.primaries(membership::healthy).stream()
                                .findFirst()
                                .orElseThrow(() -> ReplicaFailures.mostTelling(fork, List.of())),
                        source.target(),
                        into.target(),
                        shas))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> deletedForks.fromEach(
                        fork, left -> puller.from(left.node(), left.source(), into.target(), shas)));
    }

    /** Writes the bundle's list of refs. A pin is in it, written or not, if its commit exists. */
    private static final class Listing implements BackupManifest.Visitor {
        private final List<ObjectId> tips = new ArrayList<>();
        private final OpenReplica replica;
        private final ObjectReader reader;
        private final Repository repository;
        private final OutputStream out;
        private @Nullable Sha lastPin;

        Listing(OpenReplica replica, ObjectReader reader, Repository repository, OutputStream out) {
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
        public void pin(Holding pin) throws IOException {
            Sha sha = pin.sha();
            if (!sha.equals(lastPin)
                    && (pin.state() == PinState.KEPT
                            || replica.objects().find(List.of(sha)).get(sha) == ObjectType.COMMIT)) {
                add(sha, RefName.keepAround(sha).value());
            }
            lastPin = sha;
        }

        /** A view, since a million of them as text would take three times the memory. */
        List<Sha> tips() {
            return new AbstractList<>() {
                @Override
                public Sha get(int index) {
                    return Sha.of(tips.get(index));
                }

                @Override
                public int size() {
                    return tips.size();
                }
            };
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
