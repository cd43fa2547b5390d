package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.disk.adopt.DirectoryAdopter;
import dev.holdfast.disk.adopt.DirectoryAdopter.AdoptionReport;
import dev.holdfast.disk.adopt.FoundRefs;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.Site;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinRecords.Holding;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.eclipse.jgit.lib.ObjectId;

/**
 * A node's part in adoption. It holds the directory's lock from the first look to the commit, so neither a second adoption
 * nor the removal of a deleted repository comes between. The stamp is written before the commit: a crash between the two
 * leaves an untracked directory, which can be adopted again.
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
    private final DeletedForks deletedForks;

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
            DeletedForks deletedForks) {
        this.database = database;
        this.directories = directories;
        this.loader = loader;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
        this.resources = resources;
        this.protocol = protocol;
        this.self = membership.self();
        this.deletedForks = deletedForks;
    }

    /** Its output is an {@link Adopted}. */
    @Storage.WireName("Adopt")
    public record Adopt(String replicaPath, RepositoryName name, int replicationFactor) implements Storage.Transfer {}

    /** The new repository, and what was done to its directory. */
    public record Adopted(RepositoryId id, AdoptionReport report) {}

    @Override
    public Class<Adopt> type() {
        return Adopt.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Adopt adopt, Multi<Buffer> input) {
        Uni<Adopted> adopted = requireUntracked(adopt)
                .call(() -> deletedForks.handOverAt(adopt.replicaPath()))
                .chain(() -> loader.site(new NewRepository(adopt.name(), null, 1)))
                .chain(site -> workers.transfer(() -> {
                    Path directory = BareRepository.locate(disk, adopt.replicaPath());
                    Optional<Stamp> open = replicas.stampIfOpen(adopt.replicaPath());
                    return replicas.whileClosed(
                            site.target().id(),
                            adopt.replicaPath(),
                            () -> adopt(adopt, directory, site.target(), open));
                }));
        return just(adopted.map(protocol::encode).toMulti());
    }

    private Adopted adopt(Adopt adopt, Path directory, ReplicaTarget unused, Optional<Stamp> open) throws IOException {
        requireUntracked(adopt).await().indefinitely();
        Optional<Stamp> former = Stamp.read(directory);
        if (former.filter(Stamp::partial).isPresent()) {
            throw Input.invalid(
                    "replica_path",
                    "is a replica that was still being copied or repaired, and has not all its refs. Adopt another node's copy");
        }
        Optional<Stamp> trusted = former.filter(stamp ->
                stamp.refs() == Stamp.Refs.SYNCED || (stamp.refs() == Stamp.Refs.UNSYNCED && former.equals(open)));
        DirectoryAdopter.Taken taken = DirectoryAdopter.run(directory, unused.id(), trusted, resources);
        Optional<String> branch = taken.refs().defaultBranch();
        ReplicaTarget target = new ReplicaTarget(
                unused.id(),
                unused.origin(),
                adopt.replicaPath(),
                unused.version(),
                branch.orElse(unused.defaultBranch()));
        new Stamp(target.id(), target.origin(), target.version(), Stamp.Refs.SYNCED, taken.digest(), false)
                .write(directory);
        NewRepository wanted = new NewRepository(adopt.name(), branch.orElse(null), adopt.replicationFactor());
        database.transaction(transaction -> loader.register(
                                transaction, wanted, new Site(target, List.of(self)), chunks(taken.refs()))
                        .call(() -> makeWay(transaction, trusted)))
                .await()
                .indefinitely();
        return new Adopted(target.id(), taken.report());
    }

    /** A deleted repository's other copies lie where the new replicas must go. If this one is as new as they, and its refs can be trusted, they need not wait. */
    private Uni<Void> makeWay(Sql transaction, Optional<Stamp> former) {
        return former.map(stamp -> directories.removeNow(transaction, stamp.id(), stamp.version()))
                .orElse(done());
    }

    private Uni<?> requireUntracked(Adopt adopt) {
        return directories
                .owner(database, adopt.name().virtualStorage(), adopt.replicaPath())
                .invoke(owner -> owner.ifPresent(repository -> {
                    throw ErrorCode.ALREADY_EXISTS
                            .because("replica_path is already tracked, as repository " + repository.id() + ".")
                            .with("field", "replica_path");
                }));
    }

    private static HistoryLoader.Source chunks(FoundRefs found) {
        Iterator<Map.Entry<String, ObjectId>> refs = found.ordinary().entrySet().iterator();
        Iterator<ObjectId> kept = found.kept().iterator();
        return () -> new HistoryLoader.Chunk(
                next(refs, ref -> new RefsTable.Ref(new RefName(ref.getKey()), Sha.of(ref.getValue()))),
                next(kept, commit -> new Holding(Sha.of(commit), PinState.KEPT, Ownership.IMPORTED)));
    }

    private static <T, R> List<R> next(Iterator<T> items, Function<T, R> mapper) {
        List<R> chunk = new ArrayList<>();
        while (chunk.size() < HistoryLoader.CHUNK && items.hasNext()) {
            chunk.add(mapper.apply(items.next()));
        }
        return chunk;
    }
}
