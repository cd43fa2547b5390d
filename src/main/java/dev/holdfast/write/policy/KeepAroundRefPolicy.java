package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;

/** A client may create a keep-around ref, which imports a pin. It may never move or delete one, since pins have owners. */
@Singleton
@Priority(WritePolicy.LOCAL)
class KeepAroundRefPolicy implements WritePolicy {
    private static final String PROTECTED =
            "is protected: a keep-around ref can only be created, and must point at the commit that it names";

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        return just(proposal.changes().stream()
                .filter(change -> change.name().reserved() && !importsAPin(change))
                .map(change -> new Refusal(change.name(), ErrorCode.INVALID_ARGUMENT, PROTECTED, null))
                .toList());
    }

    private static boolean importsAPin(RefChange change) {
        Sha commit = change.newSha();
        return commit != null && change.oldSha() == null && change.name().equals(RefName.keepAround(commit));
    }
}
