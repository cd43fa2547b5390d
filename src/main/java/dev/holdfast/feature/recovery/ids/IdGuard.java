package dev.holdfast.feature.recovery.ids;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * The check that keeps an ID from being given twice after PostgreSQL has lost transactions. It compares the database with what this
 * node has seen of it, at the start and then every second.
 *
 * <ol>
 *   <li>A restart, crash, failover or restore of PostgreSQL disturbs its {@link Seal}. From that instant the database itself holds
 *       back every statement that draws an ID, so there is no race with nodes that kept running.
 *   <li>The first node to notice makes the sequences skip ahead, and writes a new seal. The waiting statements then go on.
 * </ol>
 *
 * <p>A snapshot of a machine that is resumed with its memory keeps its seal, and looks like a pause between two checks. So the
 * sequences also skip after every pause of more than a few seconds, by the database's clock or by a node's. That skip happens at the
 * next check, or when the next ID is drawn.
 *
 * <p>The size of a skip follows from the time that may be lost, so no other node has to be asked. In case the clocks are wrong, each
 * node also keeps on its disk the {@link IdMarks} that it last saw.
 */
@Singleton
public class IdGuard {
    private static final Logger LOG = Logger.getLogger(IdGuard.class);

    private final RateLimitedLog warnings = new RateLimitedLog(IdGuard.class);
    private final AtomicBoolean saving = new AtomicBoolean();
    private final Database database;
    private final Epochs epochs;
    private final DiskWorkers workers;
    private final IdMarksFile file;
    private final IdWitness witness;
    private volatile IdMarks saved = IdMarks.NONE;

    IdGuard(Database database, Epochs epochs, IdWitness witness, DiskWorkers workers, Disk disk) {
        this.database = database;
        this.epochs = epochs;
        this.witness = witness;
        this.workers = workers;
        this.file = new IdMarksFile(disk.root().resolve(Disk.OWN));
    }

    /** Must run before anything else that a starting node asks of the database. */
    public Uni<Void> start() {
        return workers.call(file::read)
                .invoke(witness::saw)
                .chain(() -> check(database))
                .call(this::save);
    }

    /**
     * Statements that wait for this check may hold every connection of the main pool, so the check uses another pool. It does not wait
     * for the marks to be saved, so that a slow disk cannot delay the next check.
     */
    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> checkAndSave() {
        return warnings.survive("Checking the database's IDs", check(database.brief()))
                .invoke(() -> warnings.start("Saving the ID marks", save()));
    }

    private Uni<Void> check(Sql sql) {
        return epochs.read(sql)
                .chain(reading ->
                        isComplete(reading) ? just(reading) : seal(sql, reading).chain(() -> epochs.read(sql)))
                .chain(reading -> when(isComplete(reading), () -> confirm(sql, reading.marks())));
    }

    private boolean isComplete(Epochs.DatabaseState reading) {
        return reading.seal() == Seal.INTACT && !witness.seen().exceed(reading.marks());
    }

    private Uni<Void> confirm(Sql sql, IdMarks marks) {
        witness.saw(marks);
        return epochs.confirm(sql, marks.epoch(), witness.expectedTime())
                .invoke(witness::sawTime)
                .replaceWithVoid();
    }

    private Uni<Void> seal(Sql sql, Epochs.DatabaseState reading) {
        long epoch = reading.marks().epoch();
        return epoch == 0 && !witness.seen().exceed(reading.marks())
                ? epochs.begin(sql)
                : epochs.skip(sql, epoch, witness.seen()).invoke(() -> logSkip(reading));
    }

    private void logSkip(Epochs.DatabaseState reading) {
        if (witness.seen().exceed(reading.marks())) {
            warnOfSkip("this node has seen a later state of the database");
        } else if (reading.seal() == Seal.BROKEN) {
            warnOfSkip("it has crashed, failed over or been restored");
        } else {
            LOG.info("PostgreSQL was restarted. New IDs skip ahead, as after every restart");
        }
    }

    private void warnOfSkip(String reason) {
        String message = "PostgreSQL may have lost transactions: %s. New IDs skip ahead, so that none is given twice";
        warnings.warn("skip", () -> message.formatted(reason));
    }

    private Uni<Void> save() {
        return witness.seen().equals(saved) || !saving.compareAndSet(false, true)
                ? done()
                : workers.call(this::write).eventually(() -> saving.set(false)).replaceWithVoid();
    }

    /** A disk that is full or gone must not keep the node from working, so a failure is only logged. The next check tries again. */
    private IdMarks write() {
        IdMarks marks = witness.seen();
        try {
            file.write(marks);
            saved = marks;
        } catch (IOException e) {
            warnings.warn("write", () -> "The ID marks cannot be written to this node's disk: " + e.getMessage());
        }
        return saved;
    }
}
