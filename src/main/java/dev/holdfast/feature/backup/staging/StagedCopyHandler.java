package dev.holdfast.feature.backup.staging;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.ObjectPuller;
import dev.holdfast.replication.ReplicaSeeder;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;

/** A node's part in making a repository that another node has staged. It copies the objects before the catalog knows the repository. */
@Singleton
public class StagedCopyHandler implements Storage.TransferHandler<StagedCopyHandler.SeedRestored> {
    private final ReplicaStager stager;
    private final ClusterStorage storages;
    private final DiskWorkers workers;
    private final Disk disk;
    private final PeerProtocol protocol;

    StagedCopyHandler(
            ReplicaStager stager, ClusterStorage storages, DiskWorkers workers, Disk disk, PeerProtocol protocol) {
        this.stager = stager;
        this.storages = storages;
        this.workers = workers;
        this.disk = disk;
        this.protocol = protocol;
    }

    /** Asks a node to copy the new replica from the node {@code source}. The output is the {@link Stamp} of the copy. */
    @Storage.WireName("SeedRestored")
    public record SeedRestored(ReplicaTarget target, String source) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(SeedRestored seed, Multi<Buffer> input) {
        Multi<Buffer> packs = storages.output(seed.source(), new ReplicaSeeder.CopyFiles(seed.target()));
        Uni<Stamp> copied = workers.transfer(() -> copy(seed.target(), packs));
        return just(copied.map(protocol::encode).toMulti());
    }

    private Stamp copy(ReplicaTarget target, Multi<Buffer> packs) {
        try (InputStream in = new SubscribingInputStream(packs, ObjectPuller.PATIENCE);
                ReplicaStager.Staged staged = stager.stage(target)) {
            staged.copy(in);
            return block(staged.moveIn());
        } catch (IOException e) {
            throw disk.explain(target.id(), e);
        }
    }
}
