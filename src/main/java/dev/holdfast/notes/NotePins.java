package dev.holdfast.notes;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.keeparound.KeepAroundResult;
import dev.holdfast.keeparound.Promising;
import dev.holdfast.keeparound.Promising.Promise;
import dev.holdfast.keeparound.Releasing;
import dev.holdfast.keeparound.Releasing.Released;
import dev.holdfast.pins.Intent;
import dev.holdfast.pins.Ownership;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Input;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Survey;
import dev.holdfast.refs.Surveys;
import dev.holdfast.replicas.Failures;
import dev.holdfast.storage.ObjectType;
import dev.holdfast.storage.RepositoryId;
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
class NotePins {
    private static final int REPOSITORIES_AT_ONCE = 16;

    private final Catalog catalog;
    private final Surveys surveys;
    private final Promising promising;
    private final Releasing releasing;

    NotePins(Catalog catalog, Surveys surveys, Promising promising, Releasing releasing) {
        this.catalog = catalog;
        this.surveys = surveys;
        this.promising = promising;
        this.releasing = releasing;
    }

    /** Refuses a position whose commit is known to be missing. A storage that cannot be asked proves nothing. */
    Uni<Void> requireCommits(@Nullable Position position) {
        if (position == null) {
            return Uni.createFrom().voidItem();
        }
        return catalog.placement(position.repository())
                .chain(placement -> surveys.look(
                                placement, List.copyOf(position.commits().keySet()))
                        .invoke(survey -> requireCommits(position, survey))
                        .replaceWithVoid()
                        .onFailure(Failures::isOfReplica)
                        .recoverWithNull());
    }

    /** Locks the drafts' repositories, in the order of their IDs against deadlock. Gives those that do not exist. */
    Uni<Set<RepositoryId>> lockRepositories(Sql transaction, List<Draft> drafts) {
        List<RepositoryId> ids = drafts.stream()
                .map(Draft::position)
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
    Uni<List<Promise>> promise(Sql transaction, List<Note> notes) {
        Map<RepositoryId, List<Intent>> intents = new HashMap<>();
        for (Note note : notes) {
            Position position = note.position();
            if (position != null) {
                intents.computeIfAbsent(position.repository(), id -> new ArrayList<>())
                        .add(new Intent(position.commits().keySet(), Ownership.ofNote(note.id()), null));
            }
        }
        return Multi.createFrom()
                .iterable(intents.entrySet())
                .onItem()
                .transformToUniAndConcatenate(entry -> promising.promise(transaction, entry.getKey(), entry.getValue()))
                .collect()
                .asList();
    }

    /** Never fails. */
    Uni<List<KeepAroundResult>> fulfil(List<Promise> promises, long deadline) {
        return Multi.createFrom()
                .iterable(promises)
                .onItem()
                .transformToUni(promise -> promising.fulfil(promise, deadline))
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
            return Uni.createFrom().item(Optional.empty());
        }
        return releasing
                .disownBound(
                        transaction,
                        position.repository(),
                        Ownership.ofNote(note.id()).owner())
                .map(Optional::of)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(Optional.empty());
    }

    /** Never fails. */
    Uni<Void> removeRefs(Optional<Released> released) {
        return released.map(some -> releasing.removeRefs(some).replaceWithVoid())
                .orElse(Uni.createFrom().voidItem());
    }

    private static void requireCommits(Position position, Survey survey) {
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
