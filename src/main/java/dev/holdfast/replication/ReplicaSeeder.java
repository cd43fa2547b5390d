package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.PackCopy;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.replica.ReplicaFactory.IfDirectoryExists;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.ReplicasTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;

/** Creates the directory of this node's replica: empty at generation 0, and otherwise with a copy of a current replica's packs. */
@Singleton
public class ReplicaSeeder implements Storage.TransferHandler<ReplicaSeeder.CopyFiles> {
    private final Database database;
    private final ReplicasTable replicas;
    private final ClusterStorage storages;
    private final Membership membership;
    private final ReplicaFactory factory;
    private final DiskWorkers workers;
    private final LocalReplicas localReplicas;
    private final LocalRelatives relatives;
    private final DamageReports reports;
    private final StampRepair stampRepair;

    ReplicaSeeder(
            Database database,
            ReplicasTable replicas,
            ClusterStorage storages,
            Membership membership,
            ReplicaFactory factory,
            DiskWorkers workers,
            LocalReplicas localReplicas,
            LocalRelatives relatives,
            DamageReports reports,
            StampRepair stampRepair) {
        this.database = database;
        this.replicas = replicas;
        this.storages = storages;
        this.membership = membership;
        this.factory = factory;
        this.workers = workers;
        this.localReplicas = localReplicas;
        this.relatives = relatives;
        this.reports = reports;
        this.stampRepair = stampRepair;
    }

    /** Asks a replica for a {@link PackCopy}. */
    @Storage.WireName("CopyFiles")
    public record CopyFiles(ReplicaTarget target) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(CopyFiles transfer, Multi<Buffer> input) {
        return localReplicas.openForPeer(transfer.target(), input, (replica, in, out) -> PackCopy.send(replica, out));
    }

    /** Makes sure that the replica has a directory with a valid stamp. */
    Uni<Void> ensure(Placement placement) {
        return localReplicas
                .attempt(placement.target(), OpenReplica::stamp)
                .replaceWithVoid()
                .onFailure(Damage.class)
                .recoverWithUni(damage -> damage.state() == ReplicaState.MISSING
                        ? create(placement, damage)
                        : mendOrReplace(placement, damage));
    }

    /** If there is nothing to copy from, the directory stays missing, because it may only have been moved away. */
    private Uni<Void> create(Placement placement, Damage missing) {
        if (placement.repository().generation() != 0) {
            return reports.report(placement.id(), missing)
                    .chain(() -> copy(placement, IfDirectoryExists.STAYS, missing));
        }
        return workers.call(() -> {
                    factory.createEmpty(placement.target());
                    return true;
                })
                .replaceWithVoid();
    }

    /** For a directory without a valid stamp. A former copy is set aside and not deleted, since nothing shows which writes it holds. */
    private Uni<Void> mendOrReplace(Placement placement, Damage damage) {
        Replica own = placement.on(membership.self()).orElseThrow();
        Uni<Void> restamp = deferred(() -> stampRepair.attempt(placement.target(), own))
                .chain(stamped -> when(!stamped, () -> reports.reportAndFail(placement.id(), damage)));
        return stampRepair
                .isFormerCopy(placement.target(), own)
                .chain(former -> former ? copy(placement, IfDirectoryExists.SET_ASIDE, damage) : restamp);
    }

    /**
     * Copies the packs of the first current replica that can supply them, and shares those that relatives here have too. Fails with
     * {@code otherwise} if no other replica is current.
     */
    public Uni<Void> copy(Placement placement, IfDirectoryExists occupant, Problem otherwise) {
        Uni<Void> copied = otherwise.uni();
        for (String source : sources(placement)) {
            copied = copied.onFailure(Problem::blamesStorage)
                    .recoverWithUni(() -> copyFrom(source, placement.target(), occupant));
        }
        // A source's failure must be neither counted against this node nor taken for damage to this replica.
        return copied.onFailure(
                        failure -> Problem.blamesNode(failure) || (failure instanceof Damage && failure != otherwise))
                .transform(failure -> (Problem.is(ErrorCode.RESOURCE_EXHAUSTED).test(failure)
                                ? Cause.RESOURCE_EXHAUSTED
                                : Cause.UNAVAILABLE)
                        .because("Repository " + placement.id() + " could not be copied. " + failure.getMessage()))
                .call(() -> replicas.seeded(database, placement.id(), membership.self()))
                .call(() -> relatives.relink(placement.repository()));
    }

    /**
     * The other current replicas, healthy ones first. Each node writes its own packs, so the members of a fork network all prefer the same
     * source, and get the same files. Different networks prefer different sources, which spreads the load.
     */
    private List<String> sources(Placement placement) {
        List<String> sources = new ArrayList<>(placement.nodes(
                replica -> placement.isCurrent(replica) && !replica.node().equals(membership.self())));
        RepositoryId network = placement.repository().networkId();
        sources.sort(Comparator.<String, Boolean>comparing(node -> !membership.healthy(node))
                .thenComparing(node -> DigestUtils.sha256Hex(network + " " + node)));
        return sources;
    }

    /** Copies the packs of the given node's replica. The catalog is neither read nor updated. */
    private Uni<Void> copyFrom(String source, ReplicaTarget target, IfDirectoryExists occupant) {
        Multi<Buffer> packs = storages.output(source, new CopyFiles(target));
        return workers.transfer(() -> {
                    try (InputStream in = new SubscribingInputStream(packs, ObjectPuller.PATIENCE)) {
                        factory.createFrom(target, in, occupant);
                        return true;
                    }
                })
                .replaceWithVoid();
    }
}
