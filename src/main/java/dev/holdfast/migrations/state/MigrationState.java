package dev.holdfast.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** The state of a migration, as docs/migrations.md defines it. */
@Schema(name = "State")
public enum MigrationState {
    ACTIVE,
    PAUSED,
    FAILED,
    CANCELLED,
    FINISHED,
    FINALIZING,
    FINALIZED;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
