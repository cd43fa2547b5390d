package dev.holdfast.feature.notes;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.keeparound.KeepAroundResult;
import dev.holdfast.feature.keeparound.PinReleaser;
import dev.holdfast.feature.keeparound.PinReleaser.Released;
import dev.holdfast.feature.keeparound.RecordPins;
import dev.holdfast.feature.keeparound.StoredIntents;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.RepositoryId;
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
import org.jspecify.annotations.Nullable;

/** The pins that notes own: checked before a note is stored, promised with it, and written or removed afterwards. */
@Singleton
public class NotePins {
    private static final int REPOSITORIES_AT_ONCE = 16;

    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final RecordPins recordPins;
    private final PinReleaser releaser;

    NotePins(Catalog catalog, ObjectSurveyor surveyor, RecordPins recordPins, PinReleaser releaser) {
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.recordPins = recordPins;
        this.releaser = releaser;
    }

    /** Refuses a position whose commit is known to be missing. A storage that cannot be asked proves nothing. */
    Uni<Void> requireCommits(@Nullable Position position) {
        if (position == null) {
            return done();
        }
        return catalog.placement(position.repository())
                .chain(placement -> surveyor.look(
                                placement, List.copyOf(position.commits().keySet()))
                        .invoke(survey -> requireCommits(position, survey))
                        .replaceWithVoid()
                        .onFailure(Problem::blamesStorage)
                        .recoverWithNull());
    }

    /** Locks the drafts' repositories, in the order of their IDs against deadlock. Gives those that do not exist. */
    public Uni<Set<RepositoryId>> lockRepositories(Sql transaction, List<NoteDraft> drafts) {
        List<RepositoryId> ids = drafts.stream()
                .map(NoteDraft::position)
                .filter(Objects::nonNull)
                .map(Position::repository)
                .distinct()
                .sorted(Comparator.comparingLong(RepositoryId::value))
                .toList();
        Set<RepositoryId> missing = new HashSet<>();
        return Loops.each(
                        ids,
                        id -> catalog.lock(transaction, id)
                                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                                .invoke(() -> missing.add(id))
                                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                                .recoverWithNull())
                .replaceWith(missing);
    }

    /** Stores the notes' intents, for {@link #fulfil} to write once the transaction has committed. */
    public Uni<List<StoredIntents>> promise(Sql transaction, List<Note> notes) {
        Map<RepositoryId, List<PinIntent>> intents = new HashMap<>();
        for (Note note : notes) {
            Position position = note.position();
            if (position != null) {
                intents.computeIfAbsent(position.repository(), id -> new ArrayList<>())
                        .add(new PinIntent(position.commits().keySet(), Ownership.ofNote(note.id()), null));
            }
        }
        return Multi.createFrom()
                .iterable(intents.entrySet())
                .onItem()
                .transformToUniAndConcatenate(entry -> recordPins.store(transaction, entry.getKey(), entry.getValue()))
                .collect()
                .asList();
    }

    /** Never fails. */
    public Uni<List<KeepAroundResult>> fulfil(List<StoredIntents> promises, long deadline) {
        return Multi.createFrom()
                .iterable(promises)
                .onItem()
                .transformToUni(promise -> recordPins.writeRefs(promise, deadline))
                .merge(REPOSITORIES_AT_ONCE)
                .onItem()
                .transformToIterable(results -> results)
                .collect()
                .asList();
    }

    /** Empty if the note has no pins to release: those of a deleted repository went with it. */
    Uni<Optional<Released>> disown(Sql transaction, Note note) {
        Position position = note.position();
        if (position == null) {
            return just(Optional.empty());
        }
        return releaser.disownBound(
                        transaction,
                        position.repository(),
                        Ownership.ofNote(note.id()).owner())
                .map(Optional::of)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(Optional.empty());
    }

    /** Never fails. */
    Uni<Void> removeRefs(Optional<Released> released) {
        return released.map(some -> releaser.removeRefs(some).replaceWithVoid()).orElse(done());
    }

    private static void requireCommits(Position position, ObjectSurvey survey) {
        position.commits().forEach((sha, field) -> {
            if (survey.type(sha).orElse(null) != ObjectType.COMMIT) {
                throw Input.invalid(
                        field,
                        "is no commit of repository " + position.repositoryId()
                                + ". Push it, or pin it from its fork, first");
            }
        });
    }
}
