package dev.holdfast.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** How far the action {@code tighten} has come with adding the constraint. */
@Schema(name = "Tightening")
public enum ConstraintState {
    NOT_STARTED,
    RUNNING,
    DONE,
    /** The constraint could not be added or validated, and has been dropped again. */
    FAILED;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
