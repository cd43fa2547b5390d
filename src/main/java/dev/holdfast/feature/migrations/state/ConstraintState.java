package dev.holdfast.feature.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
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
        return EnumLabels.of(this);
    }
}
