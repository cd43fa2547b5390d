package dev.holdfast.store.catalog;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import org.jspecify.annotations.Nullable;

/** What becomes of a pin that cannot be written at once. */
public enum KeepAroundMode {
    RETRY,
    /** The pin gets one attempt, and then its job is dead. */
    ONCE,
    /** No keep-around ref is written, but every pin is stored for later. */
    PAUSED;

    /** The mode in force for a repository. Its own mode wins, unless the whole installation is paused. */
    static KeepAroundMode effective(KeepAroundMode global, @Nullable KeepAroundMode own) {
        return own == null || global == PAUSED ? global : own;
    }

    public static Problem pausedProblem() {
        return Cause.PAUSED.because("Keep-around is paused. Set keep_around_mode to retry to resume.");
    }

    public static KeepAroundMode parse(String label) {
        return Input.constant("keep_around_mode", label, KeepAroundMode.class);
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
