package dev.holdfast.feature.notes;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.keeparound.BoundPins;
import dev.holdfast.feature.keeparound.KeepAroundResult;
import dev.holdfast.feature.keeparound.PinReleaser;
import dev.holdfast.feature.keeparound.PinReleaser.Released;
import dev.holdfast.feature.keeparound.StoredIntents;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.write.prepare.ObjectSurvey;
import dev.holdfast.write.prepare.ObjectSurveyor;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The pins that notes own. Their intents are stored and released in the note's transaction, and their refs follow afterwards. */
@Singleton
public class NotePins {
    private static final int REPOSITORIES_AT_ONCE = 16;

    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final BoundPins boundPins;
    private final PinReleaser releaser;

    NotePins(Catalog catalog, ObjectSurveyor surveyor, BoundPins boundPins, PinReleaser releaser) {
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.boundPins = boundPins;
        this.releaser = releaser;
    }

    /** Refuses a position whose commit is known to be missing. If the replicas cannot be asked, the position is accepted. */
    Uni<Void> requireCommits(@Nullable Position position) {
        if (position == null) {
            return done();
        }
        List<Sha> commits = List.copyOf(position.commits().keySet());
        return catalog.placement(position.repositoryId())
                .chain(placement -> surveyor.look(placement, commits)
                        .invoke(survey -> requireCommits(position, survey))
                        .replaceWithVoid()
                        .onFailure(Problem::blamesStorage)
                        .recoverWithNull());
    }

    /** Locks the drafts' repositories, in the order of their IDs to avoid deadlock. Returns the repositories that do not exist. */
    public Uni<Set<RepositoryId>> lockRepositories(Sql transaction, List<NoteDraft> drafts) {
        List<RepositoryId> ids = drafts.stream()
                .map(NoteDraft::position)
                .filter(Objects::nonNull)
                .map(Position::repositoryId)
                .distinct()
                .sorted(Comparator.comparingLong(RepositoryId::value))
                .toList();
        Set<RepositoryId> missing = new HashSet<>(ids);
        Function<RepositoryId, Uni<?>> lock = id -> catalog.lock(transaction, id)
                .invoke(() -> missing.remove(id))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
        return Loops.each(ids, lock).replaceWith(missing);
    }

    /** Stores the notes' intents. Pass the result to {@link #writeRefs} after the transaction commits. */
    public Uni<List<StoredIntents>> storeIntents(Sql transaction, List<Note> notes, String actor) {
        Map<RepositoryId, List<PinIntent>> intents = new HashMap<>();
        for (Note note : notes) {
            Position position = note.position();
            if (position != null) {
                intents.computeIfAbsent(position.repositoryId(), id -> new ArrayList<>())
                        .add(new PinIntent(position.commits().keySet(), Ownership.ofNote(note.id()), null, actor));
            }
        }
        List<StoredIntents> stored = new ArrayList<>();
        return Loops.each(
                        intents.entrySet(),
                        entry -> boundPins
                                .store(transaction, entry.getKey(), entry.getValue())
                                .invoke(stored::add))
                .replaceWith(stored);
    }

    /** Tries once to write the keep-around refs, and never fails. The deadline is a value of {@link System#nanoTime}. */
    public Uni<List<KeepAroundResult>> writeRefs(List<StoredIntents> intents, long deadline) {
        return Multi.createFrom()
                .iterable(intents)
                .onItem()
                .transformToUni(stored -> boundPins.writeRefs(stored, deadline))
                .merge(REPOSITORIES_AT_ONCE)
                .collect()
                .in(ArrayList::new, List::addAll);
    }

    /** Releases a note's pins. The result is empty if the note has no position, or if its repository is gone for good. */
    Uni<Optional<Released>> release(Sql transaction, Note note) {
        Position position = note.position();
        if (position == null) {
            return just(Optional.empty());
        }
        String owner = Ownership.ofNote(note.id()).owner();
        return releaser.releaseBound(transaction, position.repositoryId(), owner)
                .map(Optional::of)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(Optional.empty());
    }

    /** Tries once to remove the keep-around refs that have lost their last owner, and never fails. */
    Uni<Void> removeRefs(Optional<Released> released, String actor) {
        return whenPresent(released, some -> releaser.removeRefs(some, actor));
    }

    private static void requireCommits(Position position, ObjectSurvey survey) {
        position.commits().forEach((sha, field) -> {
            if (survey.type(sha).orElse(null) != ObjectType.COMMIT) {
                String remedy = "Push it, or pin it from its fork, first";
                throw Input.invalid(field, "is no commit of repository " + position.repositoryId() + ". " + remedy);
            }
        });
    }
}
