package dev.holdfast.store.pins;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One owner's request that some commits be kept.
 *
 * @param from the fork to copy the commits from, if this repository lacks them
 * @param actor the name of the token that asks. Null from a node of an older version
 */
public record PinIntent(
        Collection<Sha> shas,
        Ownership ownership,
        @Nullable RepositoryId from,
        @Nullable String actor) {
    public static List<Sha> shasOf(Collection<PinIntent> intents) {
        return intents.stream()
                .flatMap(intent -> intent.shas().stream())
                .distinct()
                .toList();
    }

    /** For each commit, the first actor that asks for it. */
    public static Map<Sha, String> actorsOf(Collection<PinIntent> intents) {
        Map<Sha, String> actors = new HashMap<>();
        for (PinIntent intent : intents) {
            String actor = intent.actor();
            if (actor != null) {
                intent.shas().forEach(sha -> actors.putIfAbsent(sha, actor));
            }
        }
        return actors;
    }

    public PinIntent only(Predicate<Sha> which) {
        return new PinIntent(shas.stream().filter(which).toList(), ownership, from, actor);
    }
}
