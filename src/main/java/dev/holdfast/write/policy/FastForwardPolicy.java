package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.refs.RefLookup;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A ref that the caller wants only to fast-forward may be created or advanced, but neither forced nor deleted. This is judged before the
 * repository's rules, so that a caller who asked for no forced update is not told that it lacks the right to one.
 */
@Singleton
@Priority(WritePolicy.STORED + 1)
class FastForwardPolicy implements WritePolicy {
    private final RefLookup refs;

    FastForwardPolicy(RefLookup refs) {
        this.refs = refs;
    }

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        Submission submission = proposal.submission();
        List<RefChange> limited = proposal.changes().stream()
                .filter(change -> submission.fastForwardOnly().contains(change.name()) && change.oldSha() != null)
                .toList();
        return proposal.kindsOf(limited)
                .map(kinds -> kinds.keySet().stream()
                        .filter(change -> kinds.get(change) != ChangeKind.UPDATE)
                        .toList())
                .chain(refused -> refused.isEmpty() ? just(List.of()) : refusals(submission.repository(), refused));
    }

    /** A conflict gives the ref's real value, so that is looked up. */
    private Uni<List<Refusal>> refusals(RepositoryId id, List<RefChange> refused) {
        List<String> names =
                refused.stream().map(change -> change.name().value()).toList();
        return refs.values(id, names, null)
                .map(values -> refused.stream()
                        .map(change -> refusal(change, values.get(change.name().value())))
                        .toList());
    }

    private static Refusal refusal(RefChange change, @Nullable Sha actual) {
        if (!Objects.equals(actual, change.oldSha())) {
            return Refusal.conflict(change.name(), change.oldSha(), actual);
        }
        String wanted = change.newSha() == null ? "deleting it" : "moving it to " + change.newSha();
        String reason = "is at " + actual + ", and " + wanted + " is not a fast-forward";
        return new Refusal(change.name(), ErrorCode.REF_CONFLICT, reason, actual);
    }
}
