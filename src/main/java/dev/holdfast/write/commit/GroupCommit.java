package dev.holdfast.write.commit;

import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * Lets the commonest batch, a few new pins, share one PostgreSQL transaction with such batches of other repositories. Each
 * transaction costs a sync of the write-ahead log, so sharing one makes pins over many repositories much cheaper.
 */
@Singleton
class GroupCommit {
    /** A larger batch would hold up the others in its group. */
    private static final int MAX_PINS = 256;

    private final RateLimitedLog log = new RateLimitedLog(GroupCommit.class);
    private final Batcher<Boolean, ChangeSet, Boolean> groups = new Batcher<>(
            (onlyKey, sets) -> storeAll(sets), set -> set.pins().created().size());
    private final Database database;
    private final ChangeSetStore store;

    GroupCommit(Database database, ChangeSetStore store) {
        this.database = database;
        this.store = store;
    }

    /** A batch may join a group if it only creates a few pins, and every replica has prepared it. */
    static boolean suits(PreparedBatch prepared, List<Write> writes) {
        return writes.stream().allMatch(Write.KeepNewPins.class::isInstance)
                && writes.stream().mapToInt(Write::size).sum() <= MAX_PINS
                && prepared.everywhere();
    }

    /**
     * Tells whether the change set is known to be stored, and never fails. If PostgreSQL's answer was lost, the change set may be
     * stored all the same. That is safe: the Commit that follows either finds the generation raised, or raises it first.
     */
    Uni<Boolean> tryToStore(ChangeSet changes) {
        return groups.submit(true, changes).onFailure().recoverWithItem(failure -> {
            log.warn("group", () -> "A group commit failed, so its batches commit alone: " + failure.getMessage());
            return false;
        });
    }

    private Uni<Batcher.Answers<Boolean>> storeAll(List<ChangeSet> sets) {
        return store.storeIfUnchanged(database.brief(), sets)
                .map(stored -> Batcher.Answers.of(
                        sets.stream().map(set -> stored.contains(set.id())).toList()));
    }
}
