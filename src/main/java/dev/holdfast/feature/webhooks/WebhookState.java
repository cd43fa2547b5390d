package dev.holdfast.feature.webhooks;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** How a webhook is doing. */
public enum WebhookState {
    ACTIVE,
    /** The last attempt failed, and another will follow. */
    FAILING,
    PAUSED,
    /** The feed has a gap after the webhook's cursor. Nothing is sent until an operator says where to go on. */
    BEHIND;

    /** A gap comes first, because resuming a webhook would not mend it. */
    static WebhookState of(boolean gap, boolean paused, int failures) {
        if (gap) {
            return BEHIND;
        }
        if (paused) {
            return PAUSED;
        }
        return failures > 0 ? FAILING : ACTIVE;
    }

    boolean delivers() {
        return this == ACTIVE || this == FAILING;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
