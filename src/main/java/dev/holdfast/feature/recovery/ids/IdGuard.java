package dev.holdfast.feature.recovery.ids;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Compares the database with what this node has seen of it, at the start and then every second.
 *
 * <ol>
 *   <li>A restart, crash, failover or restore of PostgreSQL disturbs its {@link Seal}. From that instant the database itself
 *       holds back every statement that draws an ID, so there is no race with nodes that kept running.
 *   <li>The first node to notice decides whether anything may have been lost. If so, it makes the sequences skip.
 *   <li>It writes a new seal, and the statements go on.
 * </ol>
 *
 * The skip is sized by the time that may be lost, so it needs no other node. What the node has seen, which it keeps on its
 * disk, tells a clean restart from a copy of the stopped server's files. It also covers earlier skips that the database forgot.
 */
@Singleton
public class IdGuard {
    private final RateLimitedLog quiet = new RateLimitedLog(IdGuard.class);
    private final AtomicBoolean saving = new AtomicBoolean();
    private final Database database;
    private final Epochs epochs;
    private final DiskWorkers workers;
    private final IdMarksFile file;
    private final boolean clustered;
    private volatile IdMarks seen = IdMarks.NONE;
    private volatile IdMarks saved = IdMarks.NONE;
    private volatile boolean witness;

    IdGuard(Database database, Epochs epochs, DiskWorkers workers, Disk disk, Membership membership) {
        this.database = database;
        this.epochs = epochs;
        this.workers = workers;
        this.file = new IdMarksFile(disk.root().resolve(Disk.OWN));
        this.clustered = membership.clustered();
    }

    /** Comes before all else that a starting node asks of the database. */
    public Uni<Void> start() {
        return workers.call(this::load).chain(() -> check(database)).call(this::save);
    }

    /** Statements that wait for the check may hold every connection of the main pool. A slow disk must not delay it either. */
    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> pass() {
        return quiet.survive("Checking the database's IDs", check(database.brief()))
                .invoke(() -> quiet.start("Saving the ID marks", save()));
    }

    private Uni<Void> check(Sql sql) {
        return epochs.read(sql).chain(reading -> {
            Continuity continuity = judge(reading);
            if (continuity instanceof Continuity.Unbroken) {
                remember(reading);
                return epochs.confirm(sql, reading.marks().epoch());
            }
            Uni<Void> sealed = continuity instanceof Continuity.Doubtful doubt
                    ? epochs.skip(sql, seen).invoke(() -> warnOfSkip(doubt))
                    : epochs.resume(sql, reading.marks().epoch());
            return sealed.chain(() -> epochs.read(sql)).invoke(this::remember).replaceWithVoid();
        });
    }

    private Continuity judge(Epochs.Reading reading) {
        return Continuity.of(reading.seal(), reading.marks(), seen, witness);
    }

    private void remember(Epochs.Reading reading) {
        if (judge(reading) instanceof Continuity.Unbroken) {
            seen = reading.marks();
            witness = true;
        }
    }

    private void warnOfSkip(Continuity.Doubtful doubt) {
        quiet.warn(
                "skip",
                () -> "PostgreSQL may have lost transactions: " + doubt.reason()
                        + ". New IDs skip ahead, so that none is given twice");
    }

    /** In a cluster, others may have used the database while this node was stopped. */
    private IdMarks load() throws IOException {
        seen = file.read();
        witness = !clustered && !seen.equals(IdMarks.NONE) && file.isOriginal();
        return seen;
    }

    private Uni<Void> save() {
        return seen.equals(saved) || !saving.compareAndSet(false, true)
                ? Uni.createFrom().voidItem()
                : workers.call(this::write).eventually(() -> saving.set(false)).replaceWithVoid();
    }

    /** A disk that is full or gone does not keep the node from working. The next pass tries again. */
    private IdMarks write() {
        IdMarks marks = seen;
        try {
            file.write(marks);
            saved = marks;
        } catch (IOException e) {
            quiet.warn("write", () -> "The ID marks cannot be written to this node's disk: " + e.getMessage());
        }
        return saved;
    }
}
