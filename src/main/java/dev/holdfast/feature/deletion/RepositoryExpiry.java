package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.whenPresent;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.model.Actors;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Catalog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;

/** The scheduled duty that deletes repositories whose {@code expires_at} has passed. Every node takes part, one repository at a time. */
@Singleton
class RepositoryExpiry {
    private static final String DUE =
            "SELECT id FROM repositories WHERE expires_at <= now() ORDER BY expires_at LIMIT 1";

    private final RateLimitedLog log = new RateLimitedLog(RepositoryExpiry.class);
    private final Database database;
    private final Catalog catalog;
    private final RepositoryDeleter deleter;

    RepositoryExpiry(Database database, Catalog catalog, RepositoryDeleter deleter) {
        this.database = database;
        this.catalog = catalog;
        this.deleter = deleter;
    }

    /** Repositories that others have locked are left until last. Then one is waited for, since a busy one is nearly always locked. */
    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> deleteExpired() {
        Uni<Void> pass = database.first(DUE, row -> true)
                .chain(any -> whenPresent(
                        any, due -> deleteAll(" FOR UPDATE SKIP LOCKED").chain(() -> deleteOne(" FOR UPDATE"))));
        return log.survive("Deleting expired repositories", pass);
    }

    private Uni<Void> deleteAll(String locking) {
        return Loops.<Boolean>repeatWhile(() -> deleteOne(locking), found -> found);
    }

    private Uni<Boolean> deleteOne(String locking) {
        return database.transaction(transaction -> transaction
                .first(DUE + locking, row -> new RepositoryId(row.getLong(0)))
                .call(due -> whenPresent(due, id -> delete(transaction, id)))
                .map(Optional::isPresent));
    }

    private Uni<Void> delete(Sql transaction, RepositoryId id) {
        return catalog.lock(transaction, id)
                .chain(locked -> deleter.deleteLocked(transaction, locked.repository(), Actors.HOLDFAST));
    }
}
