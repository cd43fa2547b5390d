package dev.holdfast.feature.imports;

import dev.holdfast.store.jobs.JobProgress;
import dev.holdfast.store.jobs.JobRun;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Follows one run of an import. It shows the run's progress, and ends a run that is too slow or has lost its claim. Every method blocks. */
final class ImportProgress {
    private static final Duration REPORT_EVERY = Duration.ofSeconds(1);

    private final SourcePace pace = new SourcePace(System::nanoTime);
    private final Predicate<JobProgress> report;
    private String step = "";
    private long bytes;
    private long reportedAt;

    /** {@code report} shows the progress, and tells whether the run may go on. */
    ImportProgress(Predicate<JobProgress> report) {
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

    private void show(@Nullable Long total) {
        if (!report.test(new JobProgress(step, bytes, total))) {
            throw JobRun.lapsed();
        }
        reportedAt = System.nanoTime();
    }
}
