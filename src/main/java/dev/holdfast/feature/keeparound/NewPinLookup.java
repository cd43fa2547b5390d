package dev.holdfast.feature.keeparound;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Looks up whether commits are still without pins. Small lookups that reach one event loop together share a query. */
@Singleton
class NewPinLookup {
    /** A lookup of more commits than this would hold up the other lookups that share its connection. */
    private static final int MAX_SHARED = 100;

    private final Batcher<Thread, Question, Optional<Long>> shared = new Batcher<>(
            (loop, questions) -> answerAll(questions),
            question -> question.shas().size());
    private final Database database;
    private final PinQueries queries;

    NewPinLookup(Database database, PinQueries queries) {
        this.database = database;
        this.queries = queries;
    }

    private record Question(RepositoryId id, List<Sha> shas) {}

    /**
     * Gives the repository's release counter. It is empty if one of the commits has a pin, or if keep-around is paused. A repository may
     * have only one lookup at a time.
     */
    Uni<Optional<Long>> releaseCounterIfAllAreNew(RepositoryId id, List<Sha> shas) {
        return shas.size() <= MAX_SHARED
                ? shared.submit(Thread.currentThread(), new Question(id, shas))
                : queries.releasesIfUnpinned(database, Map.of(id, shas))
                        .map(counters -> Optional.ofNullable(counters.get(id)));
    }

    private Uni<Answers<Optional<Long>>> answerAll(List<Question> questions) {
        Map<RepositoryId, List<Sha>> commits =
                questions.stream().collect(Collectors.toMap(Question::id, Question::shas));
        return queries.releasesIfUnpinned(database.lookups(), commits)
                .map(counters -> Answers.of(questions.stream()
                        .map(question -> Optional.ofNullable(counters.get(question.id())))
                        .toList()));
    }
}
