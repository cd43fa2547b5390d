package dev.holdfast.pins;

import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One owner's wish that some commits be kept.
 *
 * @param from the repository to copy them from, if this one lacks them
 */
public record Intent(
        Collection<Sha> shas, Ownership ownership, @Nullable RepositoryId from) {
    public static List<Sha> shasOf(Collection<Intent> intents) {
        return intents.stream()
                .flatMap(intent -> intent.shas().stream())
                .distinct()
                .toList();
    }

    public Intent only(Predicate<Sha> which) {
        return new Intent(shas.stream().filter(which).toList(), ownership, from);
    }
}
