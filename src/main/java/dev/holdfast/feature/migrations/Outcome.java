package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Hold;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one try of a step ended. */
sealed interface Outcome {
    record Completed() implements Outcome {}

    /** The operator paused or cancelled. */
    record CalledOff() implements Outcome {}

    /** The proof found a row. */
    record RowRemains(List<String> key) implements Outcome {}

    /** Something that passes stood in the way, such as a lock or an outage. It is tried again without limit. */
    record Blocked(Hold hold, @Nullable String error) implements Outcome {}

    /** An error. It is {@code hopeless} if another try is known to be of no use. */
    record Failed(String error, boolean hopeless) implements Outcome {}
}
