package dev.holdfast.refs;

import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One request's ref changes.
 *
 * @param updates compare-and-set changes. Creating {@code refs/keep-around/<sha>} makes a pin owned by {@code imported}
 * @param atomic whether one update's refusal refuses all
 * @param keep pins to write, if they are still pending
 * @param intended when the intents behind {@code keep} were stored, if their owners wait to hear that they hold the pins
 * @param release pins whose refs to remove, if they still have no owner
 * @param from a repository to copy the objects from that this one lacks
 */
public record Write(
        List<RefChange> updates,
        boolean atomic,
        List<Sha> keep,
        @Nullable Instant intended,
        List<Sha> release,
        @Nullable RepositoryId from,
        String actor) {
    /** Pins are written for all their owners at once, so the ref log names no token for them. */
    private static final String PINS = "keep-around";

    public static Write of(List<RefChange> updates, boolean atomic, @Nullable RepositoryId from, String actor) {
        return new Write(updates, atomic, List.of(), null, List.of(), from, actor);
    }

    public static Write keeping(List<Sha> shas, @Nullable RepositoryId from) {
        return keeping(shas, from, null);
    }

    public static Write keeping(List<Sha> shas, @Nullable RepositoryId from, @Nullable Instant intended) {
        return new Write(List.of(), false, shas, intended, List.of(), from, PINS);
    }

    public static Write releasing(List<Sha> shas) {
        return new Write(List.of(), false, List.of(), null, shas, null, PINS);
    }

    /** The objects that replicas must hold for it. */
    public List<Sha> wants() {
        return Stream.concat(updates.stream().map(RefChange::newSha).filter(Objects::nonNull), keep.stream())
                .distinct()
                .toList();
    }

    /** Whether it only converges pins, which is harmless to do twice and is retried by a job. */
    boolean onlyPins() {
        return updates.isEmpty();
    }

    int size() {
        return updates.size() + keep.size() + release.size();
    }
}
