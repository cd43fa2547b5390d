package dev.holdfast.feature.webhooks;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.events.EventType;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A webhook as the API shows it. */
public record Webhook(
        long id,

        @Schema(description = "A user and password in it are shown as `***`.")
        String url,

        @Schema(description = "Signs the deliveries. Shown only in the answer that makes it.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable
        String secret,

        @Schema(description = "Null for all types.") @Nullable
        List<EventType> types,

        @Schema(description = "Null for all repositories.") @Nullable
        List<RepositoryId> repositoryIds,

        boolean paused,
        WebhookState state,

        @Schema(description = "The last event that was delivered.") @Nullable
        Long lastEventId,

        @Nullable Instant lastDeliveredAt,

        @Schema(description = "The age of the oldest event that waits, or 0 if none does.")
        double lagSeconds,

        @Schema(description = "How many attempts in a row have failed.")
        int failures,

        @Schema(description = "Why the webhook is failing or behind.") @Nullable
        String lastError,

        @Schema(description = "When a failing webhook is tried again.") @Nullable
        Instant nextAttemptAt,

        @Schema(description = "When the webhook is `behind`: the `from_event_id` to go on with.") @Nullable
        Long oldestEventId,

        Instant createdAt) {

    @Override
    public String toString() {
        return "Webhook " + id;
    }
}
