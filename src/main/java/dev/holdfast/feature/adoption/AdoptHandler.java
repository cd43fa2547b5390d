package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.disk.adopt.DirectoryAdopter;
import dev.holdfast.disk.adopt.DirectoryAdopter.AdoptionReport;
import dev.holdfast.disk.adopt.FoundRefs;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.share.NetworkKeyFile;
import dev.holdfast.feature.adoption.PoolNetworks.Kinship;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.Lineage;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A node's part in adoption. It holds the directory's lock from the first check until the transaction has committed, so that neither a
 * second adoption nor the removal of a deleted repository can come between. The stamp is written before the transaction. A crash between
 * the two leaves an untracked directory, which can be adopted again.
 */
@Singleton
public class AdoptHandler implements Storage.TransferHandler<AdoptHandler.Adopt> {
    private final Database database;
    private final ExpectedDirectories directories;
    private final HistoryLoader loader;
    private final ReplicaCache replicas;
    private final DiskWorkers workers;
    private final Disk disk;
    private final PackResources resources;
    private final PeerProtocol protocol;
    private final String self;
    private final DeletedRepositoriesTable deleted;
    private final DeletedForks deletedForks;
    private final PoolNetworks pools;
    private final FormerNetworks formerNetworks;
    private final UntrackedDirectories untracked;

    AdoptHandler(
            Database database,
            ExpectedDirectories directories,
            HistoryLoader loader,
            ReplicaCache replicas,
            DiskWorkers workers,
            Disk disk,
            PackResources resources,
            PeerProtocol protocol,
            Membership membership,
            DeletedRepositoriesTable deleted,
            DeletedForks deletedForks,
            PoolNetworks pools,
            FormerNetworks formerNetworks,
            UntrackedDirectories untracked) {
        this.database = database;
        this.directories = directories;
        this.loader = loader;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
        this.resources = resources;
        this.protocol = protocol;
        this.self = membership.self();
        this.deleted = deleted;
        this.deletedForks = deletedForks;
        this.pools = pools;
        this.formerNetworks = formerNetworks;
        this.untracked = untracked;
    }

    /**
     * Asks a node to adopt a directory on its disk. The output is an {@link Adopted}.
     *
     * @param borrowersChecked whether the caller has made sure that no untracked directory borrows from this one. If not, the node walks
     *     its disk to see
     */
    @Storage.WireName("Adopt")
    public record Adopt(
            String replicaPath,
            RepositoryName name,
            int replicationFactor,
            @Nullable String actor,
            boolean borrowersChecked)
            implements Storage.Transfer {}

    /** The new repository, and what was done to its directory. */
    public record Adopted(RepositoryId id, AdoptionReport report) {}

    @Override
    public Uni<Multi<Buffer>> open(Adopt adopt, Multi<Buffer> input) {
        Uni<Adopted> adopted = requireUnclaimed(database, adopt, Optional.empty())
                .call(() -> when(!adopt.borrowersChecked(), () -> untracked.requireNoBorrower(adopt.replicaPath())))
                .call(() -> deletedForks.handOverAt(adopt.replicaPath()))
                .chain(() -> loader.site(new NewRepository(adopt.name(), null, 1)))
                .chain(site -> pools.inTurn(
                        adopt.replicaPath(),
                        adopt.name().virtualStorage(),
                        kinship -> workers.transfer(() -> lockAndAdopt(adopt, site.target(), kinship))));
        return just(adopted.map(protocol::encode).toMulti());
    }

    private Adopted lockAndAdopt(Adopt adopt, ReplicaTarget draft, Kinship kinship) {
        String path = adopt.replicaPath();
        Path directory = BareRepository.locate(disk, path);
        Optional<Stamp> stampIfOpen = replicas.stampIfOpen(path);
        return replicas.whileClosed(draft.id(), path, () -> adopt(adopt, directory, draft, stampIfOpen, kinship));
    }

    private Adopted adopt(Adopt adopt, Path directory, ReplicaTarget draft, Optional<Stamp> open, Kinship kinship)
            throws IOException {
        Optional<Stamp> former = Stamp.read(directory);
        if (former.filter(Stamp::partial).isPresent()) {
            throw Input.invalid(
                    "replica_path",
                    "is a replica that was still being copied or repaired, and has not all its refs. Adopt another node's copy");
        }
        // Unsynced refs can be trusted only if this process wrote them, and so still had the replica open.
        Optional<Stamp> trusted = former.filter(stamp ->
                stamp.refs() == Stamp.Refs.SYNCED || (stamp.refs() == Stamp.Refs.UNSYNCED && former.equals(open)));
        block(database.transaction(transaction -> requireUnclaimed(transaction, adopt, former)
                .chain(gone -> Loops.each(gone, id -> deleted.makeIrrevocable(transaction, id)))));
        DirectoryAdopter.Result result =
                DirectoryAdopter.run(directory, draft.id(), trusted, kinship.lenders(), kinship.relatives(), resources);
        Optional<String> branch = result.refs().defaultBranch();
        String head = branch.orElse(draft.defaultBranch());
        Optional<Long> formerKey = FormerNetworks.keyOnDisk(directory, former);
        long networkKey = kinship.networkKey().or(() -> formerKey).orElse(draft.networkKey());
        ReplicaTarget target = new ReplicaTarget(draft.id(), draft.origin(), adopt.replicaPath(), draft.version(), head)
                .inNetwork(networkKey);
        new Stamp(target.id(), target.origin(), target.version(), Stamp.Refs.SYNCED, result.digest(), false)
                .write(directory);
        NetworkKeyFile.delete(directory);
        NewPlacement site = new NewPlacement(target, List.of(self));
        block(database.transaction(transaction -> lineage(transaction, adopt, kinship, networkKey)
                .map(lineage -> new NewRepository(
                        adopt.name(), branch.orElse(null), adopt.replicationFactor(), lineage, null, adopt.actor()))
                .chain(wanted -> loader.register(transaction, wanted, site, chunks(result.refs())))
                .call(() -> pools.record(transaction, kinship, target.id()))
                .call(() -> removeFormerCopies(transaction, trusted))));
        return new Adopted(target.id(), result.report());
    }

    /** A member of a pool joins that pool's network, and a former replica the network that it was in. */
    private Uni<Lineage> lineage(Sql transaction, Adopt adopt, Kinship kinship, long networkKey) {
        return kinship.networkKey().isPresent()
                ? just(kinship.lineage())
                : formerNetworks.lockLineage(
                        transaction, networkKey, adopt.name().virtualStorage());
    }

    /**
     * If the directory belonged to a deleted repository, that repository's other copies lie where the new replicas must go. They are
     * removed at once, provided that this copy is as new as they are and its refs can be trusted.
     */
    private Uni<Void> removeFormerCopies(Sql transaction, Optional<Stamp> former) {
        return whenPresent(former, stamp -> directories.removeNow(transaction, stamp.id(), stamp.version()));
    }

    /**
     * Fails if the directory is that of a repository which exists, or which an undelete would bring back. Otherwise gives the deleted
     * repositories that it belonged to. Locking them waits for an undelete that is under way, which the last check then sees.
     */
    private Uni<List<RepositoryId>> requireUnclaimed(Sql sql, Adopt adopt, Optional<Stamp> stamp) {
        RepositoryId stamped = stamp.map(Stamp::id).orElse(null);
        return deleted.lockAt(
                        sql,
                        self,
                        adopt.replicaPath(),
                        stamped,
                        stamp.map(Stamp::origin).orElse(null))
                .call(former -> Loops.each(former, id -> requireNoUndelete(sql, id)))
                .call(() -> requireUntracked(sql, adopt));
    }

    private Uni<?> requireUntracked(Sql sql, Adopt adopt) {
        return directories
                .owner(sql, adopt.name().virtualStorage(), adopt.replicaPath())
                .invoke(owner -> owner.ifPresent(repository -> {
                    throw ErrorCode.ALREADY_EXISTS
                            .because("replica_path is already tracked, as repository " + repository.id() + ".")
                            .with("field", "replica_path");
                }));
    }

    private Uni<Void> requireNoUndelete(Sql sql, RepositoryId id) {
        String detail = "replica_path belongs to the deleted repository " + id
                + ". Bring that back with POST /api/v1/repositories/" + id + "/undelete.";
        return deleted.undoable(sql, id)
                .chain(left -> failIf(
                        left.filter(Placement::hasLastWrite).isPresent(),
                        () -> ErrorCode.INVALID_STATE.because(detail).with("field", "replica_path")));
    }

    private static HistoryLoader.Source chunks(FoundRefs found) {
        return HistoryLoader.Source.of(
                found.ordinary().entrySet().stream()
                        .map(ref -> new RefsTable.Ref(new RefName(ref.getKey()), Sha.of(ref.getValue()))),
                found.pinned().stream().map(Sha::of));
    }
}
