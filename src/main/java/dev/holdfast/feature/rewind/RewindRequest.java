package dev.holdfast.feature.rewind;

import dev.holdfast.model.RefName;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ApiTimes;
import java.time.Instant;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /repositories/{id}/rewind}. */
public record RewindRequest(
        @Schema(required = true, format = "date-time", description = "Changes after this time are undone.") @Nullable
        String to,

        @Schema(description = "Undoes only the changes of the tokens with this name.") @Nullable
        String actor,

        @Schema(description = "Only refs whose full names begin with this, such as `refs/heads/`.") @Nullable
        String prefix,

        @Schema(description = "Gives the answer, but changes nothing.") @Nullable
        Boolean dryRun) {
    private static final int MAX_ACTOR_BYTES = 1024;

    /** Which changes are to be undone. A null actor stands for everybody. */
    record Selection(Instant to, @Nullable String actor, String prefix) {}

    /** An empty actor or prefix is refused. It is more likely a script's unset variable than a wish to rewind everything. */
    Selection selection() {
        return new Selection(
                ApiTimes.parse("to", Input.required("to", to)),
                Input.optionalLine("actor", actor, MAX_ACTOR_BYTES),
                prefix == null ? Constants.R_REFS : checked(prefix));
    }

    private static String checked(String prefix) {
        Input.line("prefix", prefix, RefName.MAX_BYTES);
        if (prefix.startsWith(RefName.KEEP_AROUND)) {
            throw Input.invalid("prefix", "names keep-around refs, which follow their pins and are never rewound");
        }
        if (RefName.brokenRule(prefix + "x").isPresent()) {
            throw Input.invalid("prefix", "must be the start of a full ref name, without *, such as refs/heads/agent/");
        }
        return prefix;
    }
}
