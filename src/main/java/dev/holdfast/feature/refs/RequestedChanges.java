package dev.holdfast.feature.refs;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.write.request.WriteResult.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The changes of a ref transaction whose input has been checked.
 *
 * @param fastForwardOnly the refs that may only be created or advanced
 * @param fromAnyValue those of them for which the client expects no particular old value
 */
record RequestedChanges(List<RefChange> changes, Set<RefName> fastForwardOnly, Set<RefName> fromAnyValue) {
    /** This transaction, with the refs' current values as the old values that the client left open. */
    RequestedChanges startingFrom(Map<String, Sha> current) {
        List<RefChange> completed = changes.stream()
                .map(change -> fromAnyValue.contains(change.name())
                        ? new RefChange(change.name(), current.get(change.name().value()), change.newSha())
                        : change)
                .toList();
        return new RequestedChanges(completed, fastForwardOnly, fromAnyValue);
    }

    /** Whether the transaction was refused only because refs moved whose old value the client left open. */
    boolean wasOvertaken(List<Refusal> refusals) {
        if (refusals.isEmpty()) {
            return false;
        }
        Map<RefName, Refusal> byName = refusals.stream().collect(Collectors.toMap(Refusal::name, refusal -> refusal));
        return changes.stream().allMatch(change -> {
            Refusal refusal = byName.get(change.name());
            return refusal == null || (fromAnyValue.contains(change.name()) && refusal.foundMoved(change));
        });
    }
}
