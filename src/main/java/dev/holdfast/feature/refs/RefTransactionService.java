package dev.holdfast.feature.refs;

import static dev.holdfast.platform.async.Unis.whenPresent;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compare-and-set on several refs at once, through the write path. */
@Singleton
class RefTransactionService {
    private final Catalog catalog;
    private final RefUpdates refUpdates;

    RefTransactionService(Catalog catalog, RefUpdates refUpdates) {
        this.catalog = catalog;
        this.refUpdates = refUpdates;
    }

    /** Returns the generation that has the changes. Objects that the repository lacks are copied from the fork {@code from}. */
    Uni<Long> run(Caller caller, RepositoryId id, List<RefChange> changes, @Nullable RepositoryId from) {
        return whenPresent(Optional.ofNullable(from), catalog::get)
                .chain(() -> refUpdates.submit(caller, id, changes, true, ObjectSource.inFork(from)))
                .invoke(result -> requireAll(changes, result.refusals()))
                .map(WriteResult::generation);
    }

    /** Throws if any change was refused. Of several refusals, it reports the one that comes first in the request. */
    private static void requireAll(List<RefChange> changes, List<WriteResult.Refusal> refusals) {
        Map<RefName, WriteResult.Refusal> byName =
                refusals.stream().collect(Collectors.toMap(WriteResult.Refusal::name, refusal -> refusal));
        for (int i = 0; i < changes.size(); i++) {
            WriteResult.Refusal refusal = byName.get(changes.get(i).name());
            if (refusal != null) {
                throw problem(refusal, "updates[" + i + "]");
            }
        }
    }

    private static Problem problem(WriteResult.Refusal refusal, String update) {
        Problem problem = refusal.code()
                .because(refusal.name() + " " + refusal.reason() + ". No ref was changed.")
                .with("ref", refusal.name().value());
        return refusal.code() == ErrorCode.REF_CONFLICT
                ? problem.with(
                        "actual_sha", Objects.<Object>requireNonNullElse(refusal.actualSha(), NullNode.getInstance()))
                : problem.with("field", update + ".new_sha");
    }
}
