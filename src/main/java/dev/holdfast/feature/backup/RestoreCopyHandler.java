package dev.holdfast.feature.backup;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.ReplicaFactory.IfDirectoryExists;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.ReplicaSeeder;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** A node's part in a restore that another node has unpacked. It copies the objects before the catalog knows the repository. */
@Singleton
public class RestoreCopyHandler implements Storage.TransferHandler<RestoreCopyHandler.SeedRestored> {
    private final ReplicaSeeder seeder;
    private final LocalReplicas localReplicas;
    private final PeerProtocol protocol;

    RestoreCopyHandler(ReplicaSeeder seeder, LocalReplicas localReplicas, PeerProtocol protocol) {
        this.seeder = seeder;
        this.localReplicas = localReplicas;
        this.protocol = protocol;
    }

    /** Asks a node to copy the unpacked replica from the node {@code source}. The output is the {@link Stamp} of the copy. */
    @Storage.WireName("SeedRestored")
    public record SeedRestored(ReplicaTarget target, String source) implements Storage.Transfer {}

    /** The copy is opened afterwards, to prove that the directory at its path is this repository's and not another's. */
    @Override
    public Uni<Multi<Buffer>> open(SeedRestored seed, Multi<Buffer> input) {
        Uni<Stamp> copied = seeder.copyFrom(seed.source(), seed.target(), IfDirectoryExists.STAYS)
                .chain(() -> localReplicas.attempt(seed.target(), OpenReplica::stamp));
        return just(copied.map(protocol::encode).toMulti());
    }
}
