package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/**
 * Holds a caller to what its token allows: its scope, its repositories and its refs. This holds even if a route forgets to check.
 */
@Singleton
@Priority(WritePolicy.LOCAL + 1)
class ScopePolicy implements WritePolicy {

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        Submission submission = proposal.submission();
        Caller caller = submission.caller();
        RepositoryId repository = submission.repository();
        caller.require(submission.pin() == null ? Scope.PUSH : Scope.WRITE);
        if (!caller.sees(repository)) {
            return Repository.notFound(repository).uni();
        }
        if (caller.refs() == null) {
            return just(List.of());
        }
        return ChangeScan.find(
                proposal.changes(),
                change -> caller.mayChange(change.name())
                        ? Optional.empty()
                        : Optional.of(Refusal.outsideTokenRefs(change.name())));
    }
}
