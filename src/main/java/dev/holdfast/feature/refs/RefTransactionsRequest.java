package dev.holdfast.feature.refs;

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

            @Schema(description = "What the ref must be now. Null: it must not exist.") @Nullable
            String oldSha,

            @Schema(
                    implementation = String.class,
                    required = true,
                    nullable = true,
                    description = "What it becomes. Null deletes it.")
            @Nullable
            JsonNode newSha) {}

    List<RefChange> changes() {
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
        for (int i = 0; i < given.size(); i++) {
            String field = "updates[" + i + "]";
            RefChange change = change(field, Input.required(field, given.get(i)));
            if (!named.add(change.name())) {
                throw Input.invalid(field + ".name", "names " + change.name() + " a second time");
            }
            changes.add(change);
        }
        return changes;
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
        if (!value.isNull() && !value.isTextual()) {
            throw Input.invalid(field, "must be a string");
        }
        return sha(field, value.textValue());
    }

    /** A blank is more likely a script's unset variable than a wish to delete the ref. */
    private static @Nullable Sha sha(String field, @Nullable String text) {
        if (text != null && text.isBlank()) {
            throw Input.invalid(field, "must not be blank. Send null for a ref that does not exist");
        }
        return Input.optionalSha(field, text);
    }
}
