package dev.holdfast.write.request;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.store.pins.PinIntent;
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
 * @param unstored the intents behind {@code keep}, if Commit is to store them
 * @param release pins whose refs to remove, if they still have no owner
 * @param from a repository to copy the objects from that this one lacks
 * @param holder the node that received the objects, and holds them even if its replica has been given up since
 */
public record Write(
        List<RefChange> updates,
        boolean atomic,
        List<Sha> keep,
        @Nullable Instant intended,
        @Nullable Unstored unstored,
        List<Sha> release,
        @Nullable RepositoryId from,
        @Nullable String holder,
        String actor) {

    /** Pins are written for all their owners at once, so the ref log names no token for them. */
    public static final String PINS = "keep-around";

    /**
     * Intents for commits that had no pin. They count only while that is still so and no pin has been released, so a write
     * that arrives late or twice cannot bring back what its owner has let go of.
     *
     * @param releases the repository's count of them, when the commits were seen to have no pin
     */
    public record Unstored(List<PinIntent> intents, long releases) {}

    public static Write of(List<RefChange> updates, boolean atomic, @Nullable RepositoryId from, String actor) {
        return new Write(updates, atomic, List.of(), null, null, List.of(), from, null, actor);
    }

    public static Write pushed(List<RefChange> updates, boolean atomic, String holder, String actor) {
        return new Write(updates, atomic, List.of(), null, null, List.of(), null, holder, actor);
    }

    public static Write keeping(List<Sha> shas, @Nullable RepositoryId from) {
        return keeping(shas, from, null);
    }

    public static Write keeping(List<Sha> shas, @Nullable RepositoryId from, @Nullable Instant intended) {
        return new Write(List.of(), false, shas, intended, null, List.of(), from, null, PINS);
    }

    public static Write keepingNew(List<PinIntent> intents, long releases) {
        return new Write(
                List.of(),
                false,
                PinIntent.shasOf(intents),
                null,
                new Unstored(intents, releases),
                List.of(),
                null,
                null,
                PINS);
    }

    public static Write releasing(List<Sha> shas) {
        return new Write(List.of(), false, List.of(), null, null, shas, null, null, PINS);
    }

    /** The objects that replicas must hold for it. */
    public List<Sha> wants() {
        return Stream.concat(updates.stream().map(RefChange::newSha).filter(Objects::nonNull), keep.stream())
                .distinct()
                .toList();
    }

    /** Whether it only converges pins, which is harmless to do twice and is retried by a job. */
    public boolean onlyPins() {
        return updates.isEmpty();
    }

    public int size() {
        return updates.size() + keep.size() + release.size();
    }
}
