package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.replication.repair.ReplicaRepair;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;

/** The job that has every replica of a repository verified and repaired. It is done when all replicas are sound. */
@Singleton
public class VerificationJob implements JobHandler, Storage.TransferHandler<VerificationJob.Verify> {
    private static final String KIND = "verification";

    private final Catalog catalog;
    private final ClusterStorage storages;
    private final ReplicaRepair repair;
    private final PeerProtocol protocol;

    VerificationJob(Catalog catalog, ClusterStorage storages, ReplicaRepair repair, PeerProtocol protocol) {
        this.catalog = catalog;
        this.storages = storages;
        this.repair = repair;
        this.protocol = protocol;
    }

    /** Asks a node for its replica's part in the job. The output is a {@link Storage.Done}. */
    @Storage.WireName("Verify")
    record Verify(RepositoryId id) implements Storage.Transfer {}

    public static JobKey job(RepositoryId id) {
        return new JobKey(KIND, id, null);
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 2;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        return catalog.placement(id)
                .map(placement -> placement.nodes(replica -> true))
                .chain(nodes -> ReplicaFailures.requireAll(
                        id, nodes, node -> storages.run(node, new Verify(id), Storage.Done.class)))
                .chain(answers -> failIf(answers.isEmpty(), () -> ReplicaFailures.mostTelling(id, List.of())));
    }

    @Override
    public Uni<Multi<Buffer>> open(Verify verify, Multi<Buffer> input) {
        Uni<Storage.Done> sound = repair.verify(verify.id()).replaceWith(new Storage.Done());
        return just(sound.map(protocol::encode).toMulti());
    }
}
