package dev.holdfast.store.refs;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The ref log as people read it: newest first, a page at a time. */
@Singleton
public class RefHistory {
    private static final String PAGE = """
            SELECT generation, step, name, old_sha, new_sha, actor, at FROM ref_log
            WHERE repository_id = $1 AND (generation, step) < ($2, $3) AND %s
            ORDER BY generation DESC, step DESC LIMIT $4""";
    private static final Pattern KEY = Pattern.compile("\\d{1,18}\\.\\d{1,9}(@\\d{1,18})?");

    /**
     * One entry of the log. A null SHA means that the ref did not exist, or was deleted.
     *
     * @param step the entry's place within its generation
     */
    @Schema(name = "RefLogEntry")
    public record Change(
            long generation,
            int step,
            RefName name,
            @Nullable Sha oldSha,
            @Nullable Sha newSha,
            String actor,
            Instant at) {
        /** The cursor that follows this entry. The time tells this entry from another that gets the same place after a database restore. */
        public String key() {
            return generation + "." + step + "@" + at.toEpochMilli();
        }
    }

    /** The changes of one ref. With a null name, the changes of all refs except the keep-around refs. */
    public Uni<List<Change>> list(Sql sql, RepositoryId id, @Nullable RefName name, String afterKey, int limit) {
        return name == null
                ? page(sql, id, afterKey, limit, "NOT starts_with(name, 'refs/keep-around/')")
                : page(sql, id, afterKey, limit, "name = $5", name.value());
    }

    /** The changes within {@code grace} that moved or deleted an existing ref. */
    public Uni<List<Change>> recentWithOldValue(Sql sql, RepositoryId id, Duration grace, String afterKey, int limit) {
        String condition = "old_sha IS NOT NULL AND at > now() - $5::float8 * interval '1 second'";
        return page(sql, id, afterKey, limit, condition, Sql.seconds(grace));
    }

    private static Uni<List<Change>> page(
            Sql sql, RepositoryId id, String afterKey, int limit, String condition, Object... values) {
        if (!afterKey.isEmpty() && !KEY.matcher(afterKey).matches()) {
            throw Page.badCursor();
        }
        String[] key = (afterKey.isEmpty() ? Long.MAX_VALUE + ".0" : afterKey).split("[.@]", 3);
        long generation = Long.parseLong(key[0]);
        int step = Integer.parseInt(key[1]);
        Object[] arguments = Stream.concat(Stream.of(id, generation, step, limit), Stream.of(values))
                .toArray();
        return sql.list(PAGE.formatted(condition), RefHistory::change, arguments)
                .call(() -> when(key.length == 3, () -> requireEntry(sql, id, generation, step, afterKey)));
    }

    /** Fails if the cursor's entry was lost. Trimming takes the oldest entries first, so an entry is lost if an older one outlives it. */
    private static Uni<?> requireEntry(Sql sql, RepositoryId id, long generation, int step, String key) {
        Uni<Optional<Change>> found =
                sql.first(PAGE.formatted("true"), RefHistory::change, id, generation, step + 1, 1);
        return found.invoke(nearest -> {
            if (nearest.isPresent() && !nearest.get().key().equals(key)) {
                String detail =
                        "cursor is of a change that the database lost in a restore or a failover. Start again without it.";
                throw ErrorCode.INVALID_STATE.because(detail).with("field", "cursor");
            }
        });
    }

    private static Change change(Row row) {
        return new Change(
                row.getLong("generation"),
                row.getInteger("step"),
                new RefName(row.getString("name")),
                Sha.ofNullable(row.getString("old_sha")),
                Sha.ofNullable(row.getString("new_sha")),
                row.getString("actor"),
                row.getOffsetDateTime("at").toInstant());
    }
}
