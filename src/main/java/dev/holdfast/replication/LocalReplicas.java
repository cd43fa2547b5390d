package dev.holdfast.replication;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * Runs work on this node's replicas, on a worker thread, and reports any damage that the work meets. A replica is used at whatever version
 * it has. {@link FreshReplicas} is for work that needs a certain version.
 */
@Singleton
public class LocalReplicas {
    private final RateLimitedLog log = new RateLimitedLog(LocalReplicas.class);
    private final DiskWorkers workers;
    private final ReplicaCache replicas;
    private final DamageReports reports;

    LocalReplicas(DiskWorkers workers, ReplicaCache replicas, DamageReports reports) {
        this.workers = workers;
        this.replicas = replicas;
        this.reports = reports;
    }

    /** Blocking work on a replica, between two streams. */
    @FunctionalInterface
    public interface StreamWork {
        void run(OpenReplica replica, InputStream in, OutputStream out) throws IOException;
    }

    /** Runs short work. */
    public <T> Uni<T> call(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return reporting(target, workers.call(() -> use(target, work)));
    }

    /** Like {@link #call}, but reports no damage. It is for a caller that can mend it, or whose replica is not in the catalog yet. */
    public <T> Uni<T> attempt(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return workers.call(() -> replicas.use(target, work));
    }

    /** Closes the replica, so that its next use reads its files anew. */
    public Uni<?> close(ReplicaTarget target) {
        return workers.call(() -> replicas.whileClosed(target.id(), target.replicaPath(), () -> true));
    }

    /** Runs long work. */
    public <T> Uni<T> transfer(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return reporting(target, workers.transfer(() -> useWhenIndexed(target, work)));
    }

    /** Runs a client's transfer, and gives its output. Refuses at once if the transfer could not start now. */
    public Multi<Buffer> stream(ReplicaTarget target, Multi<Buffer> input, StreamWork work) {
        return reporting(target, workers.pipe(target.id(), input, piping(target, work)));
    }

    /** Opens a transfer to another replica, once this replica has proved readable. Clients' transfers cannot crowd it out. */
    Uni<Multi<Buffer>> openForPeer(ReplicaTarget target, Multi<Buffer> input, StreamWork work) {
        return call(target, OpenReplica::stamp)
                .map(readable -> reporting(target, workers.pipe(input, piping(target, work))));
    }

    private DiskWorkers.PipeWork piping(ReplicaTarget target, StreamWork work) {
        return (in, out) -> useWhenIndexed(target, replica -> {
            work.run(replica, in, out);
            return true;
        });
    }

    /** Long work can wait for a damaged index to be rebuilt. */
    private <T> T useWhenIndexed(ReplicaTarget target, ReplicaCache.Work<T> work) {
        return use(target, replica -> {
            replica.objects().awaitIndexes();
            return work.run(replica);
        });
    }

    /** Reports damage from the worker thread too, because a caller that has given up would never see the failure. */
    private <T> T use(ReplicaTarget target, ReplicaCache.Work<T> work) {
        try {
            return replicas.use(target, work);
        } catch (Damage damage) {
            log.start("Reporting damage", reports.report(target.id(), damage));
            throw damage;
        }
    }

    /** The report is stored before the failure is passed on, so that the client's next try goes to another replica. */
    private Multi<Buffer> reporting(ReplicaTarget target, Multi<Buffer> output) {
        return output.onFailure().call(failure -> reports.report(target.id(), failure));
    }

    private <T> Uni<T> reporting(ReplicaTarget target, Uni<T> work) {
        return work.onFailure().call(failure -> reports.report(target.id(), failure));
    }
}
