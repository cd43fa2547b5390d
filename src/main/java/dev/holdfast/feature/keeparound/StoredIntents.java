package dev.holdfast.feature.keeparound;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Intents that are stored in PostgreSQL, so that their commits are protected from pruning. Their refs may still have to be written.
 *
 * @param pending the commits that have no ref yet
 * @param storedAt when the youngest of the pins was made, by the database's clock
 */
public record StoredIntents(
        RepositoryId id, List<PinIntent> intents, KeepAroundMode mode, Set<Sha> pending, Instant storedAt) {
    static StoredIntents of(Catalog.RepositoryWithMode locked, List<PinIntent> intents, List<Pin> pins) {
        Stream<Pin> unwritten = pins.stream().filter(pin -> pin.state() == PinState.PENDING);
        Set<Sha> pending = unwritten.map(Pin::sha).collect(Collectors.toSet());
        Instant youngest = pins.stream().map(Pin::since).max(Instant::compareTo).orElse(Instant.EPOCH);
        return new StoredIntents(locked.repository().id(), intents, locked.mode(), pending, youngest);
    }

    /** The intents that name this fork or, for null, no fork. */
    StoredIntents withFork(@Nullable RepositoryId fork) {
        Stream<PinIntent> named = intents.stream().filter(intent -> Objects.equals(intent.from(), fork));
        return new StoredIntents(id, named.toList(), mode, pending, storedAt);
    }

    /** The intents, cut down to the commits that have no ref yet. */
    List<PinIntent> pendingIntents() {
        return intents.stream().map(intent -> intent.only(pending::contains)).toList();
    }

    List<Sha> pendingShas() {
        return PinIntent.shasOf(pendingIntents());
    }

    Map<Sha, String> pendingActors() {
        return PinIntent.actorsOf(pendingIntents());
    }

    /** Completes the outcomes of the pending pins with those of the commits that had their ref already. */
    Map<Sha, PinOutcome> withAlreadyKept(Map<Sha, PinOutcome> ofPending) {
        Map<Sha, PinOutcome> outcomes = new HashMap<>(ofPending);
        PinIntent.shasOf(intents).stream()
                .filter(sha -> !pending.contains(sha))
                .forEach(sha -> outcomes.put(sha, PinOutcome.of(Kind.ALREADY_KEPT)));
        return outcomes;
    }
}
