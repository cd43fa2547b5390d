package dev.holdfast.feature.deletion;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.catalog.TombstonesTable.Outstanding;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The job that a client follows after a purge. It waits for every node's {@link RemovalJob}, and then erases the repository's rows. Each
 * of those jobs runs this one when it ends, even if this one has died meanwhile.
 */
@Singleton
class PurgeJob implements JobHandler {
    static final String KIND = "purge";

    /** How soon the job notices that a node has gone down, or that its removal has failed. */
    static final Duration LOOK_AGAIN_AFTER = Duration.ofSeconds(2);

    private final Database database;
    private final TombstonesTable tombstones;
    private final RowEraser eraser;
    private final JobQueue jobs;
    private final Membership membership;

    PurgeJob(Database database, TombstonesTable tombstones, RowEraser eraser, JobQueue jobs, Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.eraser = eraser;
        this.jobs = jobs;
        this.membership = membership;
    }

    static JobKey job(RepositoryId id) {
        return new JobKey(KIND, id, null);
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        return tombstones
                .outstanding(database, id)
                .chain(nodes -> nodes.isEmpty() ? eraser.erase(List.of(id)) : waitFor(id, nodes));
    }

    private Uni<Void> waitFor(RepositoryId id, List<Outstanding> nodes) {
        List<String> obstacles =
                nodes.stream().map(this::obstacle).flatMap(Optional::stream).toList();
        return obstacles.isEmpty()
                ? jobs.ensureQueued(database, job(id), LOOK_AGAIN_AFTER)
                : Cause.UNAVAILABLE.because(String.join(" ", obstacles)).uni();
    }

    private Optional<String> obstacle(Outstanding removal) {
        String waiting = "The purge waits for the node " + removal.node();
        return membership.healthy(removal.node())
                ? Optional.ofNullable(removal.failure()).map(failure -> waiting + ". " + failure)
                : Optional.of(waiting + ", which is down. Start it, or forget it if its disk is gone for good.");
    }
}
