package dev.holdfast.feature.erasure;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.erasure.StoringRepository.ObjectCopy;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.NetworkDirectories;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The search for an object in one repository, or in its whole fork network.
 *
 * <ol>
 *   <li>PostgreSQL gives a batch of the members that the caller sees.
 *   <li>Every node looks the object up in its files of those members: see {@link CopySurvey}. That is all that most members cost.
 *   <li>For each member that has a copy, one replica finds what retains it: see {@link RetentionReasons}.
 * </ol>
 */
@Singleton
class NetworkSearch {
    private static final int BATCH = 100;

    private final Database database;
    private final NetworkDirectories directories;
    private final CopySurvey survey;
    private final RetentionReasons reasons;
    private final Duration pageTime;

    NetworkSearch(
            Database database,
            NetworkDirectories directories,
            CopySurvey survey,
            RetentionReasons reasons,
            Settings settings) {
        this.database = database;
        this.directories = directories;
        this.survey = survey;
        this.reasons = reasons;
        this.pageTime = settings.storage().readTimeout();
    }

    /** What a client asks. {@code afterId} is the last member of the page before, or 0. */
    record Question(Caller caller, RepositoryId id, Sha object, boolean forks, long afterId, int limit) {
        boolean mayNameDeleted() {
            return forks && caller.has(Scope.ADMIN);
        }
    }

    Uni<StoringPage> page(Question question) {
        long deadline = System.nanoTime() + pageTime.toNanos();
        StoringPage page = new StoringPage(
                question.object(), question.afterId(), question.limit(), () -> System.nanoTime() - deadline > 0);
        return named(question)
                .chain(named -> question.forks()
                        ? searchNetwork(named.networkId(), question, page)
                        : when(named.id().value() > question.afterId(), () -> search(List.of(named), question, page)))
                .replaceWith(page);
    }

    /**
     * The repository that the request names. A network keeps the ID of its first repository when that is purged, so the ID then stands for
     * any member that is left.
     */
    private Uni<Member> named(Question question) {
        RepositoryId id = question.id();
        Uni<Optional<Member>> found = directories.find(database, id);
        Uni<Optional<Member>> allowed = question.mayNameDeleted()
                ? found.chain(member -> member.isPresent() ? just(member) : anyMember(id, question.caller()))
                : found.map(member -> member.filter(existing -> !existing.deleted()));
        return allowed.map(member -> member.orElseThrow(() -> Repository.notFound(id)));
    }

    private Uni<Optional<Member>> anyMember(RepositoryId network, Caller caller) {
        return directories
                .list(database, network, caller, 0, 1)
                .map(members -> members.stream().findFirst());
    }

    private Uni<Void> searchNetwork(RepositoryId network, Question question, StoringPage page) {
        return Loops.<List<Member>>repeatWhile(
                () -> directories
                        .list(database, network, question.caller(), page.searchedUpTo(), BATCH)
                        .call(members -> when(
                                !members.isEmpty() && page.admitsBatch(members.get(0)),
                                () -> search(members, question, page))),
                members -> members.size() == BATCH && !page.endedEarly());
    }

    private Uni<Void> search(List<Member> members, Question question, StoringPage page) {
        List<Integer> indexes = IntStream.range(0, members.size()).boxed().toList();
        return survey.ask(members, question.object(), question.caller())
                .chain(copies -> Loops.each(indexes, i -> visit(members.get(i), copies.get(i), question, page)));
    }

    private Uni<Void> visit(Member member, List<ObjectCopy> copies, Question question, StoringPage page) {
        if (copies.isEmpty()) {
            page.pass(member);
            return done();
        }
        return when(
                page.admitsItem(),
                () -> reasons.explain(member, copies, question.object(), question.caller())
                        .invoke(page::add));
    }
}
