package dev.holdfast.feature.refs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/**
 * Looks for a ref's name or a SHA in many repositories, without reading a disk. No index leads from a SHA to its repositories, because
 * every write would have to maintain it. So a search probes the indexes of one repository after the other, for a bounded number of them.
 */
@Singleton
class RevisionSearch {
    private static final int REPOSITORIES_PER_PAGE = 2000;
    private static final Pattern ABBREVIATION = Pattern.compile("[0-9a-fA-F]{7,40}");
    private static final String VISIBLE = "id > $1 AND ($2::bigint[] IS NULL OR id = ANY($2))";
    private static final String MATCHES = """
            SELECT id, virtual_storage, relative_path, refs, pins, logged FROM repositories,
              LATERAL (SELECT
                ARRAY(SELECT name FROM refs WHERE repository_id = id AND name = ANY($4) ORDER BY name) AS refs,
                ARRAY(SELECT sha FROM pins WHERE repository_id = id AND sha >= $5 AND sha < $5 || 'g' AND state <> 'released'
                      ORDER BY sha LIMIT 10) AS pins,
                ARRAY(SELECT DISTINCT sha
                      FROM (SELECT old_sha, new_sha FROM ref_log
                            WHERE $5 IS NOT NULL AND repository_id = id AND NOT starts_with(name, 'refs/keep-around/')
                            ORDER BY generation DESC, step DESC LIMIT 100) newest, unnest(ARRAY[old_sha, new_sha]) AS value (sha)
                      WHERE starts_with(sha, $5) ORDER BY sha LIMIT 10) AS logged
                OFFSET 0) found
            WHERE %s AND id <= $3 AND cardinality(refs || pins || logged) > 0 ORDER BY id LIMIT $6""".formatted(VISIBLE);

    private final Database database;

    RevisionSearch(Database database) {
        this.database = database;
    }

    @Schema(name = "RevisionMatch")
    public record Match(
            RepositoryId repositoryId,
            String virtualStorage,
            String relativePath,

            @Schema(description = "The full names of the refs that have this name.")
            List<String> refs,

            @Schema(description = "Up to ten pinned commits whose SHA begins so.")
            List<Sha> pins,

            @Schema(description = "Up to ten such values of the last 100 changes of refs.")
            List<Sha> logged) {}

    /** {@code searchedUpTo} is the last repository that this page covers, unless it covers all that were left. */
    record Found(List<Match> matches, Optional<Long> searchedUpTo) {}

    Uni<Found> search(Caller caller, String revision, long afterId, int limit) {
        String[] names = Stream.of("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")
                .map(prefix -> prefix + revision)
                .toArray(String[]::new);
        String sha = ABBREVIATION.matcher(revision).matches() ? revision.toLowerCase(Locale.ROOT) : null;
        return lastOfPage(caller, afterId)
                .chain(last -> database.list(
                                MATCHES,
                                RevisionSearch::match,
                                afterId,
                                caller.visibleIds(),
                                last.orElse(Long.MAX_VALUE),
                                names,
                                sha,
                                limit)
                        .map(matches -> new Found(matches, last)));
    }

    private Uni<Optional<Long>> lastOfPage(Caller caller, long afterId) {
        String query = "SELECT id FROM repositories WHERE " + VISIBLE + " ORDER BY id OFFSET $3 LIMIT 1";
        return database.first(query, row -> row.getLong(0), afterId, caller.visibleIds(), REPOSITORIES_PER_PAGE - 1);
    }

    private static Match match(Row row) {
        return new Match(
                new RepositoryId(row.getLong("id")),
                row.getString("virtual_storage"),
                row.getString("relative_path"),
                List.of(row.getArrayOfStrings("refs")),
                Stream.of(row.getArrayOfStrings("pins")).map(Sha::new).toList(),
                Stream.of(row.getArrayOfStrings("logged")).map(Sha::new).toList());
    }
}
