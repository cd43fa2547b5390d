package dev.holdfast.store.pins;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One owner's request that some commits be kept.
 *
 * @param from the fork to copy the commits from, if this repository lacks them
 */
public record PinIntent(
        Collection<Sha> shas, Ownership ownership, @Nullable RepositoryId from) {
    public static List<Sha> shasOf(Collection<PinIntent> intents) {
        return intents.stream()
                .flatMap(intent -> intent.shas().stream())
                .distinct()
                .toList();
    }

    public PinIntent only(Predicate<Sha> which) {
        return new PinIntent(shas.stream().filter(which).toList(), ownership, from);
    }
}
