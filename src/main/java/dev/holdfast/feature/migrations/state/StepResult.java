package dev.holdfast.feature.migrations.state;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one attempt at a step ended. */
public sealed interface StepResult {
    StepResult COMPLETED = new Completed();

    static StepResult failedForGood(String error) {
        return new Failed(error, true);
    }

    /** The step did all of its work. */
    record Completed() implements StepResult {}

    /** An operator paused or cancelled the migration. */
    record Stopped() implements StepResult {}

    /** The search after the batches found a row that still needs the change. */
    record RowRemains(List<String> key) implements StepResult {}

    /** Something temporary was in the way, such as a lock or an outage. The step is tried again without limit. */
    record Blocked(HoldReason hold, @Nullable String error) implements StepResult {}

    /** The step met an error. The error is {@code permanent} if another attempt is known to be useless. */
    record Failed(String error, boolean permanent) implements StepResult {}
}
