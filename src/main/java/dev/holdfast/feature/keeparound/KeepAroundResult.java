package dev.holdfast.feature.keeparound;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What became of one commit in one repository.
 *
 * @param repositoryId null if it was named by a path that no repository has
 * @param relativePath the path that named the repository, if one did
 */
public record KeepAroundResult(
        @Nullable Long repositoryId,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String relativePath,
        Sha sha,
        Outcome outcome,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Cause reason,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long jobId) {

    /** In the order of {@code shas}. */
    public static List<KeepAroundResult> of(
            @Nullable Long repositoryId,
            @Nullable String relativePath,
            Collection<Sha> shas,
            Map<Sha, PinOutcome> outcomes) {
        return shas.stream()
                .map(sha -> {
                    PinOutcome fate = requireNonNull(outcomes.get(sha));
                    return new KeepAroundResult(
                            repositoryId, relativePath, sha, fate.outcome(), fate.reason(), fate.jobId());
                })
                .toList();
    }
}
