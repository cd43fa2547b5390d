package dev.holdfast.write.policy;

import dev.holdfast.model.RefChange;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.store.catalog.PolicyLookup;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.quarkus.arc.All;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;

/** Asks every {@link WritePolicy} in turn. */
@Singleton
public class PolicyChain {
    private final List<WritePolicy> policies;

    private final ChangeClassifier classifier;
    private final PolicyLookup lookup;

    PolicyChain(@All List<WritePolicy> policies, ChangeClassifier classifier, PolicyLookup lookup) {
        this.lookup = lookup;
        this.classifier = classifier;
        this.policies = policies;
    }

    /** The changes that may go on to the primary, and why the others may not. */
    public record Judgement(List<RefChange> allowed, List<Refusal> refusals) {
        /** Whether nothing is left for the primary to do. */
        public boolean refusesAll() {
            return allowed.isEmpty() && !refusals.isEmpty();
        }

        /** The result of a submission that goes no further. */
        public WriteResult asResult() {
            return new WriteResult(0, refusals, Map.of());
        }
    }

    /** A change has at most one refusal, the first. If the changes are atomic, one refusal leaves none of them allowed. */
    public Uni<Judgement> judge(Submission submission) {
        Proposal proposal = new Proposal(submission, classifier, lookup);
        return Loops.each(policies, policy -> policy.judge(proposal).invoke(proposal::refuse))
                .map(judged -> new Judgement(proposal.allowed(), proposal.refusals()));
    }
}
