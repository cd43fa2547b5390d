package dev.holdfast.feature.pushcheck;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.write.request.Submission;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The body that the push check gets. */
record CheckRequest(
        CheckedRepository repository,
        String actor,
        Scope scope,
        List<CheckedChange> changes,
        List<String> pushOptions) {
    record CheckedRepository(RepositoryId id, String virtualStorage, String relativePath) {}

    record CheckedChange(
            RefName name, @Nullable Sha oldSha, @Nullable Sha newSha, ChangeKind kind) {}

    static CheckRequest of(Submission submission, RepositoryName name, Map<RefChange, ChangeKind> kinds) {
        return new CheckRequest(
                new CheckedRepository(submission.repository(), name.virtualStorage(), name.relativePath()),
                submission.caller().name(),
                submission.caller().scope(),
                kinds.keySet().stream()
                        .map(change -> new CheckedChange(
                                change.name(),
                                change.oldSha(),
                                change.newSha(),
                                Objects.requireNonNull(kinds.get(change))))
                        .toList(),
                submission.pushOptions());
    }
}
