package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryCreator.NewPlacement;
import dev.holdfast.replication.create.RepositoryRegistrar;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.pins.PinRecords.PinWithOwner;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.function.Function;

/**
 * The part of a restore that runs on the node which reads the backup. The node unpacks the backup into a replica in its scratch directory,
 * so neither a refused file nor a crash leaves anything behind. {@link RepositoryRegistrar} does the rest.
 */
@Singleton
public class RestoreHandler implements Storage.TransferHandler<RestoreHandler.Restore> {
    private final RepositoryRegistrar registrar;
    private final ReplicaFactory factory;
    private final ReplicaCache replicas;
    private final Quarantine quarantine;
    private final DiskWorkers workers;
    private final Disk disk;
    private final PeerProtocol protocol;
    private final ClusterStorage storages;
    private final RulesTable rules;
    private final MixedVersions mixedVersions;
    private final String self;

    RestoreHandler(
            RepositoryRegistrar registrar,
            ReplicaFactory factory,
            ReplicaCache replicas,
            Quarantine quarantine,
            DiskWorkers workers,
            Disk disk,
            PeerProtocol protocol,
            ClusterStorage storages,
            RulesTable rules,
            MixedVersions mixedVersions,
            Membership membership) {
        this.registrar = registrar;
        this.factory = factory;
        this.replicas = replicas;
        this.quarantine = quarantine;
        this.workers = workers;
        this.disk = disk;
        this.protocol = protocol;
        this.storages = storages;
        this.rules = rules;
        this.mixedVersions = mixedVersions;
        this.self = membership.self();
    }

    /** Asks one of the site's nodes to restore a backup. The input is a {@link BackupFile}, and the output a {@link Storage.Done}. */
    @Storage.WireName("Restore")
    public record Restore(RepositoryName name, int replicationFactor, NewPlacement site) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Restore restore, Multi<Buffer> input) {
        return just(workers.pipe(restore.site().target().id(), input, (in, out) -> {
            try (ScratchDirectory work = disk.scratch()) {
                restore(restore, new BufferedInputStream(in), work.directory());
            } catch (IOException e) {
                throw disk.explain(restore.site().target().id(), e);
            }
            out.write(protocol.encode(new Storage.Done()).getBytes());
        }));
    }

    private void restore(Restore restore, InputStream backup, Path work) throws IOException {
        ReplicaTarget draft = restore.site().target();
        Path manifest = work.resolve("manifest");
        Path unpacked = work.resolve("replica");
        BackupUnpacker.Unpacked found = unpack(backup, draft, unpacked, manifest);
        BackupUnpacker.Head head = found.head();
        ReplicaTarget target =
                new ReplicaTarget(draft.id(), draft.origin(), draft.replicaPath(), draft.version(), head.branch());
        NewRepository wanted =
                new NewRepository(restore.name(), head.chosen() ? head.branch() : null, restore.replicationFactor());
        try (InputStream lines = new BufferedInputStream(Files.newInputStream(manifest))) {
            BackupManifest.requireFormat(lines);
            NewPlacement site = new NewPlacement(target, restore.site().nodes());
            Uni<Stamp> movedIn =
                    workers.call(() -> moveIn(unpacked, target)).memoize().indefinitely();
            Storage.Transfer copy = new RestoreCopyHandler.SeedRestored(target, self);
            Function<String, Uni<Stamp>> place =
                    node -> node.equals(self) ? movedIn : movedIn.chain(() -> storages.run(node, copy, Stamp.class));
            when(!found.rules().isEmpty(), () -> mixedVersions.requireNone(FeatureLevel.POLICY, "the backup's rules"))
                    .chain(() -> registrar.run(
                            wanted,
                            site,
                            place,
                            () -> nextChunk(lines),
                            (transaction, repository) -> rules.replace(transaction, target.id(), found.rules())))
                    .await()
                    .indefinitely();
        }
    }

    private BackupUnpacker.Unpacked unpack(InputStream backup, ReplicaTarget target, Path directory, Path manifest) {
        String path = disk.root().relativize(directory).toString();
        ReplicaTarget staged =
                new ReplicaTarget(target.id(), target.origin(), path, target.version(), target.defaultBranch());
        factory.createEmpty(staged);
        try {
            return replicas.use(staged, replica -> BackupUnpacker.run(backup, quarantine, replica, manifest, disk));
        } finally {
            replicas.whileClosed(staged.id(), staged.replicaPath(), () -> true);
        }
    }

    private Stamp moveIn(Path unpacked, ReplicaTarget target) {
        return replicas.whileClosed(target.id(), target.replicaPath(), () -> {
            Stamp stamp = Stamp.read(unpacked).orElseThrow();
            DurableFiles.move(unpacked, disk.directory(target.replicaPath()));
            return stamp;
        });
    }

    private static HistoryLoader.Chunk nextChunk(InputStream manifest) throws IOException {
        HistoryLoader.Chunk chunk = new HistoryLoader.Chunk(new ArrayList<>(), new ArrayList<>());
        BackupManifest.Visitor collect = new BackupManifest.Visitor() {
            @Override
            public void ref(RefsTable.Ref ref) {
                chunk.refs().add(ref);
            }

            @Override
            public void pin(PinWithOwner pin) {
                chunk.pins().add(pin);
            }
        };
        boolean more = true;
        while (more && chunk.refs().size() + chunk.pins().size() < HistoryLoader.CHUNK) {
            more = BackupManifest.visitNext(manifest, collect);
        }
        return chunk;
    }
}
