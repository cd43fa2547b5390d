package dev.holdfast.upkeep;

import dev.holdfast.catalog.NewRepository;
import dev.holdfast.catalog.RepositoryName;
import dev.holdfast.pins.PinRecords.Holding;
import dev.holdfast.reflog.Refs;
import dev.holdfast.replicas.Founding.Site;
import dev.holdfast.replicas.Loading;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.DurableFiles;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.Quarantine;
import dev.holdfast.storage.ReplicaFactory;
import dev.holdfast.storage.Scratch;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Workers;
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

/**
 * The part in a restore of the node that reads the file. It unpacks it into a replica in its scratch directory, so a file that
 * is refused leaves nothing behind, and neither does a crash.
 */
@Singleton
public class Restoring implements Storage.TransferHandler<Restoring.Restore> {
    private final RestoreRegistering registering;
    private final ReplicaFactory factory;
    private final OpenReplicas replicas;
    private final Quarantine quarantine;
    private final Workers workers;
    private final Disk disk;
    private final PeerProtocol protocol;

    Restoring(
            RestoreRegistering registering,
            ReplicaFactory factory,
            OpenReplicas replicas,
            Quarantine quarantine,
            Workers workers,
            Disk disk,
            PeerProtocol protocol) {
        this.registering = registering;
        this.factory = factory;
        this.replicas = replicas;
        this.quarantine = quarantine;
        this.workers = workers;
        this.disk = disk;
        this.protocol = protocol;
    }

    /** For one of the site's nodes. Its input is a {@link BackupFile}, and its output a {@link Storage.Done}. */
    @Storage.WireName("Restore")
    public record Restore(RepositoryName name, int replicationFactor, Site site) implements Storage.Transfer {}

    @Override
    public Class<Restore> type() {
        return Restore.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Restore restore, Multi<Buffer> input) {

        return Uni.createFrom().item(workers.pipe(restore.site().target().id(), input, (in, out) -> {
            try (Scratch work = disk.scratch()) {
                restore(restore, new BufferedInputStream(in), work.directory());
            } catch (IOException e) {
                throw disk.explain(restore.site().target().id(), e);
            }
            out.write(protocol.encode(new Storage.Done()).getBytes());
        }));
    }

    private void restore(Restore restore, InputStream backup, Path work) throws IOException {
        Target unused = restore.site().target();
        Path manifest = work.resolve("manifest");
        Path unpacked = work.resolve("replica");
        RestoreUnpacking.Head head = unpack(backup, unused, unpacked, manifest);
        Target target = new Target(unused.id(), unused.origin(), unused.replicaPath(), unused.version(), head.branch());
        NewRepository wanted =
                new NewRepository(restore.name(), head.chosen() ? head.branch() : null, restore.replicationFactor());
        try (InputStream lines = new BufferedInputStream(Files.newInputStream(manifest))) {
            BackupManifest.requireFormat(lines);
            registering
                    .run(
                            wanted,
                            new Site(target, restore.site().nodes()),
                            workers.call(() -> moveIn(unpacked, target)),
                            () -> nextChunk(lines))
                    .await()
                    .indefinitely();
        }
    }

    private RestoreUnpacking.Head unpack(InputStream backup, Target target, Path directory, Path manifest) {
        Target staged = new Target(
                target.id(),
                target.origin(),
                disk.root().relativize(directory).toString(),
                target.version(),
                target.defaultBranch());
        factory.createEmpty(staged);
        try {
            return replicas.use(staged, replica -> RestoreUnpacking.run(backup, quarantine, replica, manifest, disk));
        } finally {
            replicas.whileClosed(staged.id(), staged.replicaPath(), () -> true);
        }
    }

    private boolean moveIn(Path unpacked, Target target) {
        return replicas.whileClosed(target.id(), target.replicaPath(), () -> {
            DurableFiles.move(unpacked, disk.directory(target.replicaPath()));
            return true;
        });
    }

    private static Loading.Chunk nextChunk(InputStream manifest) throws IOException {
        Loading.Chunk chunk = new Loading.Chunk(new ArrayList<>(), new ArrayList<>());
        BackupManifest.Visitor collect = new BackupManifest.Visitor() {
            @Override
            public void ref(Refs.Ref ref) {
                chunk.refs().add(ref);
            }

            @Override
            public void pin(Holding pin) {
                chunk.pins().add(pin);
            }
        };
        boolean more = true;
        while (more && chunk.refs().size() + chunk.pins().size() < Loading.CHUNK) {
            more = BackupManifest.visitNext(manifest, collect);
        }
        return chunk;
    }
}
