package dev.holdfast.feature.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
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
        return EnumLabels.of(this);
    }
}
