package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * A client that may make pins may create a keep-around ref, which imports a pin. No client may move or delete one, since pins have owners.
 */
@Singleton
@Priority(WritePolicy.LOCAL)
class KeepAroundRefPolicy implements WritePolicy {
    private static final String PROTECTED =
            "is protected: a keep-around ref can only be created, and must point at the commit that it names";
    private static final String NEEDS_WRITE = "is a pin's ref, and making a pin needs a token with the scope write";

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        boolean mayPin = proposal.submission().caller().has(Scope.WRITE);
        return just(proposal.changes().stream()
                .filter(change -> change.name().reserved() && !(mayPin && importsAPin(change)))
                .map(change -> importsAPin(change)
                        ? new Refusal(change.name(), ErrorCode.REF_DENIED, NEEDS_WRITE, null)
                        : new Refusal(change.name(), ErrorCode.INVALID_ARGUMENT, PROTECTED, null))
                .toList());
    }

    private static boolean importsAPin(RefChange change) {
        Sha commit = change.newSha();
        return commit != null && change.oldSha() == null && change.name().equals(RefName.keepAround(commit));
    }
}
