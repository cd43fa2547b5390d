package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.PackCopy;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.replica.ReplicaFactory.Occupant;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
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
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Gives this node's replica its directory: an empty one at generation 0, and else a copy of a current replica's objects. */
@Singleton
public class ReplicaSeeder implements Storage.TransferHandler<ReplicaSeeder.CopyFiles> {
    private final Database database;
    private final ReplicasTable replicas;
    private final ClusterStorage storages;
    private final Membership membership;
    private final ReplicaFactory factory;
    private final ReplicaCache open;
    private final DiskWorkers workers;
    private final LocalReplicas localReplicas;
    private final DamageReports reports;
    private final StampRepair stamps;

    ReplicaSeeder(
            Database database,
            ReplicasTable replicas,
            ClusterStorage storages,
            Membership membership,
            ReplicaFactory factory,
            ReplicaCache open,
            DiskWorkers workers,
            LocalReplicas localReplicas,
            DamageReports reports,
            StampRepair stamps) {
        this.database = database;
        this.replicas = replicas;
        this.storages = storages;
        this.membership = membership;
        this.factory = factory;
        this.open = open;
        this.workers = workers;
        this.localReplicas = localReplicas;
        this.reports = reports;
        this.stamps = stamps;
    }

    /** Asks a replica for a {@link PackCopy}. */
    @Storage.WireName("CopyFiles")
    public record CopyFiles(ReplicaTarget target) implements Storage.Transfer {}

    @Override
    public Class<CopyFiles> type() {
        return CopyFiles.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(CopyFiles transfer, Multi<Buffer> input) {
        return localReplicas
                .call(transfer.target(), OpenReplica::stamp)
                .map(there -> localReplicas.copy(
                        transfer.target(), input, (replica, in, out) -> PackCopy.send(replica, out)));
    }

    /** Creates the directory if it is missing. With nothing to copy from, it is left missing: it may only have been moved away. */
    Uni<Void> ensure(Placement placement) {
        ReplicaTarget target = placement.target();
        return workers.call(() -> open.use(target, OpenReplica::stamp))
                .replaceWithVoid()
                .onFailure(Damage.class)
                .recoverWithUni(failure -> {
                    boolean missing = ((Damage) failure).state() == ReplicaState.MISSING;
                    if (missing && placement.repository().generation() == 0) {
                        return workers.call(() -> {
                                    factory.createEmpty(target);
                                    return true;
                                })
                                .replaceWithVoid();
                    }
                    return missing
                            ? reports.report(target.id(), failure)
                                    .chain(() -> copy(placement, Occupant.STAYS, (Damage) failure))
                            : mendOrReplace(placement, (Damage) failure);
                });
    }

    /** A former copy is kept beside the new one, since nothing shows how far it had come. */
    private Uni<Void> mendOrReplace(Placement placement, Damage otherwise) {
        Replica own = placement.on(membership.self()).orElseThrow();
        return stamps.isFormerCopy(placement.target(), own)
                .chain(former ->
                        former ? copy(placement, Occupant.SET_ASIDE, otherwise) : restamp(placement, own, otherwise));
    }

    private Uni<Void> restamp(Placement placement, Replica own, Damage otherwise) {
        return stamps.attempt(placement.target(), own)
                .chain(stamped -> stamped
                        ? done()
                        : reports.report(placement.id(), otherwise).chain(otherwise::uni));
    }

    /** Copies from the first current replica that can give its packs, and else fails with {@code otherwise}. */
    public Uni<Void> copy(Placement placement, Occupant occupant, Problem otherwise) {
        List<String> sources = new ArrayList<>(placement.nodes(
                replica -> placement.isCurrent(replica) && !replica.node().equals(membership.self())));
        Collections.shuffle(sources);
        sources.sort(Comparator.comparing(node -> !membership.healthy(node)));
        Uni<Void> copied = otherwise.uni();
        for (String source : sources) {
            copied = copied.onFailure(Problem::blamesStorage)
                    .recoverWithUni(() -> copyFrom(source, placement.target(), occupant));
        }
        return copied.onFailure(
                        failure -> Problem.blamesNode(failure) || (failure instanceof Damage && failure != otherwise))
                .transform(failure -> (Problem.is(ErrorCode.RESOURCE_EXHAUSTED).test(failure)
                                ? Cause.RESOURCE_EXHAUSTED
                                : Cause.UNAVAILABLE)
                        .because("Repository " + placement.id() + " could not be copied. " + failure.getMessage()))
                .call(() -> replicas.seeded(database, placement.id(), membership.self()));
    }

    /** Asks nothing of the catalog, and tells it nothing. */
    public Uni<Void> copyFrom(String source, ReplicaTarget target, Occupant occupant) {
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
