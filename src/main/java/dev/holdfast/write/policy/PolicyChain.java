package dev.holdfast.write.policy;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.quarkus.arc.All;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Asks every {@link WritePolicy} in turn. */
@Singleton
public class PolicyChain {
    private final List<WritePolicy> policies;

    PolicyChain(@All List<WritePolicy> policies) {
        this.policies = policies;
    }

    /** The changes that may go on to the primary, and why the others may not. */
    public record Judgement(List<RefChange> allowed, List<Refusal> refusals) {}

    /** A change has at most one refusal, the first. If the changes are atomic, one refusal leaves none of them allowed. */
    public Uni<Judgement> judge(Caller caller, RepositoryId repository, List<RefChange> changes, boolean atomic) {
        Map<RefName, Refusal> refusals = new LinkedHashMap<>();
        Consumer<List<Refusal>> note = found -> found.forEach(refusal -> refusals.putIfAbsent(refusal.name(), refusal));
        Predicate<RefChange> allowed = change -> atomic ? refusals.isEmpty() : !refusals.containsKey(change.name());
        return Loops.each(
                        policies,
                        policy -> policy.judge(caller, repository, changes).invoke(note))
                .map(judged ->
                        new Judgement(changes.stream().filter(allowed).toList(), List.copyOf(refusals.values())));
    }
}
