package dev.holdfast.feature.refs;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /repositories/{id}/ref-transactions}. */
@Schema(name = "RefTransaction")
public record RefTransactionsRequest(
        @Schema(required = true) @Nullable List<@Nullable RefUpdate> updates,

        @Schema(description = "A repository to copy the objects from that this one lacks.") @Nullable
        Long fromRepositoryId) {
    private static final int MAX_UPDATES = 10_000;

    public record RefUpdate(
            @Schema(required = true) @Nullable String name,

            @Schema(
                    implementation = String.class,
                    nullable = true,
                    description = "What the ref must be now. Null: it must not exist. Absent is as null, but with fast_forward it means any value.")
            @JsonInclude(JsonInclude.Include.NON_NULL)
            @Nullable
            JsonNode oldSha,

            @Schema(
                    implementation = String.class,
                    required = true,
                    nullable = true,
                    description = "What it becomes. Null deletes it.")
            @Nullable
            JsonNode newSha,

            @Schema(description = "Whether to refuse anything but a fast-forward, or the creation of the ref.") @Nullable
            Boolean fastForward) {}

    RequestedChanges parse() {
        List<@Nullable RefUpdate> given = Input.required("updates", updates);
        if (given.isEmpty()) {
            throw Input.invalid("updates", "must hold at least one update");
        }
        if (given.size() > MAX_UPDATES) {
            throw ErrorCode.TOO_LARGE.because(
                    "updates must hold at most " + MAX_UPDATES + ". Send them in several transactions.");
        }
        Set<RefName> named = new HashSet<>();
        List<RefChange> changes = new ArrayList<>();
        Set<RefName> fastForwardOnly = new HashSet<>();
        Set<RefName> fromAnyValue = new HashSet<>();
        for (int i = 0; i < given.size(); i++) {
            String field = "updates[" + i + "]";
            RefUpdate update = Input.required(field, given.get(i));
            RefChange change = change(field, update);
            if (!named.add(change.name())) {
                throw Input.invalid(field + ".name", "names " + change.name() + " a second time");
            }
            changes.add(change);
            if (Boolean.TRUE.equals(update.fastForward())) {
                fastForwardOnly.add(change.name());
                if (update.oldSha() == null) {
                    fromAnyValue.add(change.name());
                }
            }
        }
        return new RequestedChanges(changes, fastForwardOnly, fromAnyValue);
    }

    private static RefChange change(String field, RefUpdate update) {
        RefName name = Input.refName(field + ".name", update.name());
        if (name.reserved()) {
            throw Input.invalid(
                    field + ".name",
                    "is protected: keep-around refs are made by POST /keep-around, and go when their pins are released");
        }
        return new RefChange(
                name, sha(field + ".old_sha", update.oldSha()), newSha(field + ".new_sha", update.newSha()));
    }

    /** Only an explicit null deletes a ref. An absent field may be a mistake, since JavaScript omits fields that are undefined. */
    private static @Nullable Sha newSha(String field, @Nullable JsonNode value) {
        if (value == null) {
            throw Input.invalid(field, "is required. Send null to delete the ref");
        }
        return sha(field, value);
    }

    /** A blank is more likely a script's unset variable than a wish to delete the ref. */
    private static @Nullable Sha sha(String field, @Nullable JsonNode value) {
        if (value == null || value.isNull()) {
            return null;
        }
        if (!value.isTextual()) {
            throw Input.invalid(field, "must be a string");
        }
        if (value.textValue().isBlank()) {
            throw Input.invalid(field, "must not be blank. Send null for a ref that does not exist");
        }
        return Input.optionalSha(field, value.textValue());
    }
}
