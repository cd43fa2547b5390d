package dev.holdfast.upkeep;

import dev.holdfast.replicas.Seeding;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.ReplicaFactory.Occupant;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** A node's part in a restore that another node has unpacked: it copies the objects, before the catalog knows the repository. */
@Singleton
public class RestoreSeeding implements Storage.TransferHandler<RestoreSeeding.SeedRestored> {
    private final Seeding seeding;
    private final OpenReplicas replicas;
    private final Workers workers;
    private final PeerProtocol protocol;

    RestoreSeeding(Seeding seeding, OpenReplicas replicas, Workers workers, PeerProtocol protocol) {
        this.seeding = seeding;
        this.replicas = replicas;
        this.workers = workers;
        this.protocol = protocol;
    }

    /** Its output is the {@link Stamp} of the copy. */
    @Storage.WireName("SeedRestored")
    public record SeedRestored(Target target, String source) implements Storage.Transfer {}

    @Override
    public Class<SeedRestored> type() {
        return SeedRestored.class;
    }

    /** Opening the copy shows that it is in its place, and not somebody else's directory. */
    @Override
    public Uni<Multi<Buffer>> open(SeedRestored seed, Multi<Buffer> input) {
        Uni<Stamp> copied = seeding.copyFrom(seed.source(), seed.target(), Occupant.STAYS)
                .chain(() -> workers.call(() -> replicas.use(seed.target(), LocalReplica::stamp)));
        return Uni.createFrom().item(copied.map(protocol::encode).toMulti());
    }
}
