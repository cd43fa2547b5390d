package dev.holdfast.feature.imports;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.store.jobs.JobProgress;
import dev.holdfast.store.jobs.JobRun;
import io.smallrye.mutiny.Uni;
import java.io.OutputStream;
import java.time.Duration;
import java.util.function.Function;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** Follows one run of an import. It shows the run's progress, and ends a run that is too slow or has lost its claim. Every method blocks. */
final class ImportProgress {
    private static final Duration REPORT_EVERY = Duration.ofSeconds(1);

    private final SourcePace pace = new SourcePace(System::nanoTime);
    private final Function<JobProgress, Uni<Boolean>> report;
    private final OutputStream transfer;
    private String step = "";
    private long bytes;
    private long reportedAt;

    /**
     * Follows a run that has just begun.
     *
     * @param report shows the progress, and tells whether the run may go on
     * @param transfer gets a space with each report, since a silent connection to the job's node would be closed as idle
     */
    ImportProgress(Function<JobProgress, Uni<Boolean>> report, OutputStream transfer) {
        this.transfer = transfer;
        this.report = report;
    }

    /** Begins a step that counts the bytes which the source delivers. */
    void begin(String nextStep) {
        step = nextStep;
        bytes = 0;
        show(null);
    }

    /** Begins the last step, which goes on showing the size of the pack. */
    void beginStoring() {
        step = "storing";
        show(bytes);
    }

    void delivered(long more) {
        bytes += more;
        pace.delivered(more);
    }

    /** Call this whenever the source sends anything. */
    void heard() {
        pace.requireKeptUp();
        if (System.nanoTime() - reportedAt >= REPORT_EVERY.toNanos()) {
            show(null);
        }
    }

    /** A report that fails is only left out. The claim is checked again when the repository is registered. */
    private void show(@Nullable Long total) {
        Uni<Boolean> claimed =
                report.apply(new JobProgress(step, bytes, total)).onFailure().recoverWithItem(true);
        if (!block(claimed)) {
            throw JobRun.lapsed();
        }
        Uncheck.run(() -> {
            transfer.write(' ');
            transfer.flush();
        });
        reportedAt = System.nanoTime();
    }
}
