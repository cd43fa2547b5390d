package dev.holdfast.feature.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** One piece of a migration's work. Every step can safely be run again after a crash. */
@Schema(name = "Step")
public enum MigrationStep {
    CHECK_VALUES,
    ADD_GUARD,
    BUILD_INDEX,
    RUN_BATCHES,
    PROVE,
    ADD_CONSTRAINT,
    VALIDATE_CONSTRAINT,
    DROP_OLD_CONSTRAINT,
    WITHDRAW_CONSTRAINT,
    DROP_INDEX,
    DROP_GUARD;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
