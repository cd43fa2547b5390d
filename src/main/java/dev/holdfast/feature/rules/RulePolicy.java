package dev.holdfast.feature.rules;

import static dev.holdfast.platform.async.Unis.just;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.store.catalog.StoredPolicy;
import dev.holdfast.store.rules.Rule;
import dev.holdfast.write.policy.ChangeScan;
import dev.holdfast.write.policy.Proposal;
import dev.holdfast.write.policy.WritePolicy;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Refuses the changes that a rule of the repository denies to the caller, and pushed deletions of hidden refs. */
@Singleton
@Priority(WritePolicy.STORED)
class RulePolicy implements WritePolicy {
    private static final String HIDDEN =
            "is hidden, so a push cannot delete it. Use POST /repositories/{id}/ref-transactions";

    @Override
    public Uni<List<Refusal>> judge(Proposal proposal) {
        List<RefChange> changes = proposal.changes();
        if (changes.isEmpty()) {
            return just(List.of());
        }
        return proposal.stored()
                .chain(stored ->
                        stored.rules().isEmpty() ? just(List.<Refusal>of()) : judge(proposal, changes, stored));
    }

    private static Uni<List<Refusal>> judge(Proposal proposal, List<RefChange> changes, StoredPolicy stored) {
        List<Rule> rules = stored.binding(proposal.submission().caller());
        List<Rule> hiding = proposal.submission().pushed()
                ? stored.rules().stream().filter(Rule::hidden).toList()
                : List.of();
        Predicate<RefChange> inQuestion = change ->
                firstDenying(rules, change.name(), worstKind(change)).isPresent() || deletesHidden(hiding, change);
        return ChangeScan.find(changes, change -> Optional.of(change).filter(inQuestion))
                .chain(proposal::kindsOf)
                .chain(kinds -> ChangeScan.find(
                        kinds.keySet(),
                        change -> deletesHidden(hiding, change)
                                ? Optional.of(new Refusal(change.name(), ErrorCode.REF_DENIED, HIDDEN, null))
                                : refusal(rules, change.name(), requireNonNull(kinds.get(change)))));
    }

    /** No clone has the hidden refs, so {@code git push --mirror} or {@code --prune} asks to delete each one that it is shown. */
    private static boolean deletesHidden(List<Rule> hiding, RefChange change) {
        return change.newSha() == null
                && hiding.stream()
                        .anyMatch(rule -> rule.pattern().matches(change.name().value()));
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
