package dev.holdfast.feature.keeparound;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The outcome for one commit in one repository, as the API shows it.
 *
 * @param repositoryId null if the request gave a path that no repository has
 * @param relativePath the repository's path, if the request named the repository by path
 */
public record KeepAroundResult(
        @Nullable RepositoryId repositoryId,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String relativePath,
        Sha sha,
        Kind outcome,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Cause reason,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long jobId) {

    /** The results in the order of {@code shas}. */
    static List<KeepAroundResult> of(
            @Nullable RepositoryId id, @Nullable String path, Collection<Sha> shas, Map<Sha, PinOutcome> outcomes) {
        return shas.stream()
                .map(sha -> {
                    PinOutcome outcome = requireNonNull(outcomes.get(sha));
                    return new KeepAroundResult(id, path, sha, outcome.kind(), outcome.reason(), outcome.jobId());
                })
                .toList();
    }
}
