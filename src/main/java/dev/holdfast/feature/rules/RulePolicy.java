package dev.holdfast.feature.rules;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.rules.Rule;
import dev.holdfast.store.rules.RulesTable;
import dev.holdfast.write.policy.Proposal;
import dev.holdfast.write.policy.WritePolicy;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

import static java.util.Objects.requireNonNull;

/** Refuses the changes that a rule of the repository denies to the caller. */
@Singleton
@Priority(WritePolicy.STORED)
class RulePolicy implements WritePolicy {
    private final RulesTable table;

    RulePolicy(RulesTable table) {
        this.table = table;
    }

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        Submission submission = proposal.submission();
        return table.binding(submission.caller(), submission.repository()).chain(rules -> judge(proposal, rules));
    }

    private static Uni<List<Refusal>> judge(Proposal proposal, List<Rule> rules) {
        List<RefChange> inQuestion = proposal.changes().stream()
                .filter(change -> !change.changesNothing())
                .filter(change -> firstDenying(rules, change.name(), worstKind(change)).isPresent())
                .toList();
        return proposal.kindsOf(inQuestion)
                .map(kinds -> inQuestion.stream()
                        .map(RefChange::name)
                        .flatMap(name -> refusal(rules, name, requireNonNull(kinds.get(name))).stream())
                        .toList());
    }

    /** A ref that may be forced may be fast-forwarded too. Its moves then need no walk to tell one from the other. */
    private static ChangeKind worstKind(RefChange change) {
        if (change.newSha() == null) {
            return ChangeKind.DELETE;
        }
        return change.oldSha() == null ? ChangeKind.CREATE : ChangeKind.FORCE;
    }

    private static Optional<Rule> firstDenying(List<Rule> rules, RefName name, ChangeKind kind) {
        return rules.stream().filter(rule -> rule.denies(kind, name.value())).findFirst();
    }

    private static Optional<Refusal> refusal(List<Rule> rules, RefName name, ChangeKind kind) {
        return firstDenying(rules, name, kind)
                .map(rule -> new Refusal(name, ErrorCode.REF_DENIED, reason(rule, kind), null));
    }

    private static String reason(Rule rule, ChangeKind kind) {
        String denied = switch (kind) {
            case CREATE -> "creating it";
            case UPDATE -> "updating it";
            case FORCE -> "a forced update, which is any move but a fast-forward, and any move of a tag";
            case DELETE -> "deleting it";
        };
        Scope excused = rule.unlessScope();
        String remedy = excused == null ? "" : ". That needs a token with the scope " + excused.label();
        return "is protected: the rule for " + rule.pattern() + " denies " + denied + remedy;
    }
}
