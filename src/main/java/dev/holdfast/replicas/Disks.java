package dev.holdfast.replicas;

import dev.holdfast.problem.QuietLog;
import dev.holdfast.storage.Damage;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Work on this node's replicas as they are, off the event loop. Damage that it meets is reported. */
@Singleton
public class Disks {
    private final QuietLog quiet = new QuietLog(Disks.class);
    private final Workers workers;
    private final OpenReplicas replicas;
    private final DamageReports reports;

    Disks(Workers workers, OpenReplicas replicas, DamageReports reports) {
        this.workers = workers;
        this.replicas = replicas;
        this.reports = reports;
    }

    /** Blocking work on a replica, between two streams. */
    @FunctionalInterface
    public interface Streaming {
        void run(LocalReplica replica, InputStream in, OutputStream out) throws IOException;
    }

    /** For something short. */
    public <T> Uni<T> call(Target target, OpenReplicas.Work<T> work) {
        return reporting(target, workers.call(() -> use(target, work)));
    }

    /** For something long. */
    public <T> Uni<T> transfer(Target target, OpenReplicas.Work<T> work) {
        return reporting(target, workers.transfer(() -> usePatiently(target, work)));
    }

    /** For the output of a client's transfer. Refuses at once if that could not start now. */
    public Multi<Buffer> stream(Target target, Multi<Buffer> input, Streaming work) {
        return reporting(target, workers.pipe(target.id(), input, piping(target, work)));
    }

    /** For a copy to another replica, which clients must not crowd out. */
    Multi<Buffer> copy(Target target, Multi<Buffer> input, Streaming work) {
        return reporting(target, workers.pipe(input, piping(target, work)));
    }

    private Workers.Piping piping(Target target, Streaming work) {
        return (in, out) -> usePatiently(target, replica -> {
            work.run(replica, in, out);
            return true;
        });
    }

    /** Long work can wait for a damaged index to be rebuilt. */
    private <T> T usePatiently(Target target, OpenReplicas.Work<T> work) {
        return use(target, replica -> {
            replica.objects().awaitIndexes();
            return work.run(replica);
        });
    }

    /** Damage is reported from here too, since the caller may have left, and would then never hear of the failure. */
    private <T> T use(Target target, OpenReplicas.Work<T> work) {
        try {
            return replicas.use(target, work);
        } catch (Damage damage) {
            quiet.start("Reporting damage", reports.report(target.id(), damage));
            throw damage;
        }
    }

    /** The report is stored before the failure is passed on, so that the client's next try goes to another replica. */
    private Multi<Buffer> reporting(Target target, Multi<Buffer> output) {
        return output.onFailure().call(failure -> reports.report(target.id(), failure));
    }

    private <T> Uni<T> reporting(Target target, Uni<T> work) {
        return work.onFailure().call(failure -> reports.report(target.id(), failure));
    }
}
