package dev.holdfast.feature.history;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Page;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.RefLookup;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The first step of every read of history, which turns the request's revisions into commits.
 *
 * <ol>
 *   <li>PostgreSQL gives the values of the refs that are named.
 *   <li>PostgreSQL gives the repository's placement. It is read second, so a replica at its version has the objects of those refs.
 *   <li>A replica finds the objects, and peels them to commits.
 * </ol>
 *
 * The rest of the read names only those commits, so it is not disturbed by a branch that moves.
 */
@Singleton
public class RevisionResolver {
    /** A cursor's key begins with the commits of the first page. */
    private static final Pattern CURSOR = Pattern.compile("((?:[0-9a-f]{40})*):(.+)", Pattern.DOTALL);

    private final RefLookup refs;
    private final Catalog catalog;
    private final ReadRouter router;

    RevisionResolver(RefLookup refs, Catalog catalog, ReadRouter router) {
        this.refs = refs;
        this.catalog = catalog;
        this.router = router;
    }

    /** The answer names the first revision's commit in {@code Holdfast-Commit}. */
    public Uni<ResolvedRead> resolve(ReadRequest request, Revision... revisions) {
        return resolvePage(request, "", List.of(revisions));
    }

    /** A revision's commit, with the full name of the ref that the revision means, if it means one. */
    public record Named(Sha commit, @Nullable String ref) {}

    /** For a revision in the body of a request, which may be of any repository. The caller has checked that its client sees that. */
    public Uni<Named> resolve(RepositoryId id, Revision revision) {
        List<String> names = revision.refNames();
        return values(id, names, null).chain(values -> {
            String ref = names.stream().filter(values::containsKey).findFirst().orElse(null);
            return catalog.placement(id)
                    .chain(placement -> commits(placement, List.of(revision), values))
                    .map(commits -> new Named(commits.get(0), ref));
        });
    }

    /**
     * Like {@link #resolve}, for a page of a list. On later pages the commits come from the cursor.
     *
     * @param cursorKey what {@link Page#after} gives
     */
    public Uni<ResolvedRead> resolvePage(ReadRequest request, String cursorKey, List<Revision> revisions) {
        if (cursorKey.isEmpty()) {
            return find(request, revisions, "");
        }
        Matcher cursor = CURSOR.matcher(cursorKey);
        int digits = Sha.ZERO.length();
        if (!cursor.matches() || cursor.group(1).length() != digits * revisions.size()) {
            throw Page.badCursor();
        }
        List<Revision> ofFirstPage = IntStream.range(0, revisions.size())
                .mapToObj(i -> new Revision("cursor", cursor.group(1).substring(i * digits, (i + 1) * digits)))
                .toList();
        return find(request, ofFirstPage, cursor.group(2));
    }

    /** The commit that a revision in the body of a write means now. */
    public Uni<Sha> commit(RepositoryId id, Revision revision) {
        return resolve(id, revision).map(Named::commit);
    }

    static String cursorKey(List<Sha> commits, String position) {
        return commits.stream().map(Sha::hex).collect(Collectors.joining()) + ":" + position;
    }

    private Uni<ResolvedRead> find(ReadRequest request, List<Revision> revisions, String position) {
        RepositoryId id = request.repository();
        Instant time = request.time();
        List<String> names = revisions.stream()
                .flatMap(revision -> revision.refNames().stream())
                .toList();
        return values(id, names, time)
                .chain(values -> catalog.placement(id)
                        .chain(placement -> commits(placement, revisions, values)
                                .map(commits ->
                                        new ResolvedRead(request.http(), router, placement, commits, position))))
                .invoke(ResolvedRead::nameCommit);
    }

    private Uni<Map<String, Sha>> values(RepositoryId id, List<String> names, @Nullable Instant time) {
        return names.isEmpty() ? just(Map.of()) : refs.values(id, names, time);
    }

    private Uni<List<Sha>> commits(Placement placement, List<Revision> revisions, Map<String, Sha> refValues) {
        List<CommitFinder.Wanted> wanted = revisions.stream()
                .map(revision -> new CommitFinder.Wanted(
                        revision, revision.idPrefix(refValues).orElseThrow(() -> noSuchRef(placement, revision))))
                .toList();
        return wanted.isEmpty()
                ? just(List.of())
                : router.call(placement, new CommitFinder.FindCommits(placement.target(), wanted))
                        .map(CommitFinder.FoundCommits::commits);
    }

    private static Problem noSuchRef(Placement placement, Revision revision) {
        String what =
                revision.text().equals(RefLookup.HEAD) ? "commit on its default branch" : "ref " + revision.text();
        return ErrorCode.NOT_FOUND
                .because("Repository " + placement.id() + " has no " + what + ".")
                .with("field", revision.field());
    }
}
