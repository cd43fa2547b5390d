package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.repair.ReplicaRepair;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The scheduled duty that goes round this node's replicas by ID, and verifies those that are due, at most one a second. */
@Singleton
class BackgroundVerifier {
    private static final int LOOK_AHEAD = 200;

    private final RateLimitedLog log = new RateLimitedLog(BackgroundVerifier.class);
    private final Database database;
    private final ReplicaRepair repair;
    private final DiskWorkers workers;
    private final ClusterStorage storages;
    private final String self;
    private final Duration every;
    private volatile long afterId;

    BackgroundVerifier(
            Database database, ReplicaRepair repair, DiskWorkers workers, ClusterStorage storages, Settings settings) {
        this.database = database;
        this.repair = repair;
        this.workers = workers;
        this.storages = storages;
        this.self = settings.node().name();
        this.every = settings.upkeep().verifyEvery();
    }

    private record NextRepository(RepositoryId id, boolean due) {}

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> verifyNext() {
        return workers.busy() ? done() : log.survive("Verifying", listUpcoming().chain(this::verifyFirstDue));
    }

    /** The next replicas in the round. A replica that is known to be damaged is never due, because it has a repair job already. */
    private Uni<List<NextRepository>> listUpcoming() {
        String query = """
                SELECT id, state = 'sound' AND coalesce(verified_at, created_at) < now() - $3::float8 * interval '1 second' AS due
                FROM (SELECT * FROM replicas WHERE node = $1 AND repository_id > $2 ORDER BY repository_id LIMIT $4) next
                JOIN repositories ON id = repository_id ORDER BY id""";
        Function<Row, NextRepository> upcoming =
                row -> new NextRepository(new RepositoryId(row.getLong("id")), row.getBoolean("due"));
        return database.list(query, upcoming, self, afterId, Sql.seconds(every), LOOK_AHEAD);
    }

    private Uni<Void> verifyFirstDue(List<NextRepository> upcoming) {
        Optional<RepositoryId> due = upcoming.stream()
                .filter(NextRepository::due)
                .map(NextRepository::id)
                .findFirst();
        long ifNoneIsDue = upcoming.size() < LOOK_AHEAD
                ? 0
                : upcoming.get(LOOK_AHEAD - 1).id().value();
        afterId = due.map(RepositoryId::value).orElse(ifNoneIsDue);
        return whenPresent(due, id -> storages.onOwnDisk(() -> repair.verify(id)))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
    }
}
