package dev.holdfast.model;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A change of one ref from one value to another. A null value means that the ref does not exist. */
public record RefChange(
        RefName name, @Nullable Sha oldSha, @Nullable Sha newSha) {
    /** Whether the ref is to stay as it is. Such a change only checks the ref's value, and needs no right to change the ref. */
    public boolean changesNothing() {
        return Objects.equals(oldSha, newSha);
    }

    /** The value that each ref has after these changes, made in order. */
    public static Map<RefName, Optional<Sha>> finalValues(List<RefChange> changes) {
        Map<RefName, Optional<Sha>> values = new LinkedHashMap<>();
        changes.forEach(change -> values.put(change.name(), Optional.ofNullable(change.newSha())));
        return values;
    }

    /** Every object that one of the changes sets a ref to. */
    public static List<Sha> newValues(List<RefChange> changes) {
        return changes.stream()
                .map(RefChange::newSha)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }
}
