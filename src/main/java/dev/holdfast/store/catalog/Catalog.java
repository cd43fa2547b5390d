package dev.holdfast.store.catalog;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RefPattern;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.DatabaseFailures;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.rules.RulesTable;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The {@code repositories} table. A method that is given an unknown ID fails with {@code repository_not_found}. */
@Singleton
public class Catalog {
    private static final String SELECT = "SELECT " + Repository.COLUMNS;
    private static final String RETURNING = "RETURNING " + Repository.COLUMNS;
    private static final String BY_ID = SELECT + " FROM repositories WHERE id = $1";
    private static final String AND_REPLICAS = ", " + Replica.COLUMNS
            + " FROM repositories LEFT JOIN replicas ON repository_id = id WHERE id = $1 ORDER BY rank, node";
    private static final String WITH_REPLICAS = SELECT + AND_REPLICAS;
    private static final String WITH_HIDDEN_REFS = SELECT + ", " + RulesTable.HIDDEN_COLUMN + AND_REPLICAS;

    /**
     * The path is compared as a range, in an order that only the index of names has. Given an equality, PostgreSQL may plan
     * with another index that begins with the virtual storage, and go on reading all of that as the catalog grows.
     */
    private static final String BY_NAMES = """
            %1$s FROM unnest($1::text[], $2::text[]) AS named (storage, path),
              LATERAL (%1$s FROM repositories WHERE virtual_storage = storage AND relative_path BETWEEN path AND path
                       ORDER BY relative_path LIMIT 1) repositories""".formatted(SELECT);

    private static final String WITH_MODE =
            SELECT + ", settings.keep_around_mode AS global_mode FROM repositories, settings WHERE id = $1";

    /** Look-ups that reach one event loop together share a query. The query starts after they all arrived, so no answer is stale. */
    private final Batcher<Thread, RepositoryName, Optional<Repository>> lookUps =
            new Batcher<>((loop, names) -> findAll(names), name -> 1);

    private final Database database;

    Catalog(Database database) {
        this.database = database;
    }

    /** A repository, with the keep-around mode that is in force for it. */
    public record RepositoryWithMode(Repository repository, KeepAroundMode mode) {}

    /** A placement, with the patterns of the refs that the repository's rules hide. */
    public record PlacementWithHiddenRefs(Placement placement, List<RefPattern> hidden) {}

    public Uni<Repository> get(RepositoryId id) {
        return existing(id, database.lookups().first(BY_ID, Repository::from, id));
    }

    /** Finds a repository by name. A repository that the caller may not see is reported as not found. */
    public Uni<Repository> find(Caller caller, RepositoryName name) {
        return lookUps.submit(Thread.currentThread(), name)
                .map(found ->
                        found.filter(repository -> caller.sees(repository.id())).orElseThrow(name::notFound));
    }

    public Uni<Placement> placement(RepositoryId id) {
        return placement(database.lookups(), id);
    }

    public Uni<Placement> placement(Sql sql, RepositoryId id) {
        return sql.list(WITH_REPLICAS, row -> row, id).map(rows -> placementFrom(id, rows));
    }

    /** All that a fetch needs to know, in one query. */
    public Uni<PlacementWithHiddenRefs> withHiddenRefs(RepositoryId id) {
        return database.lookups()
                .list(WITH_HIDDEN_REFS, row -> row, id)
                .map(rows ->
                        new PlacementWithHiddenRefs(placementFrom(id, rows), RulesTable.hiddenPatterns(rows.get(0))));
    }

    public Uni<RepositoryWithMode> withMode(RepositoryId id) {
        return readWithMode(database.lookups(), id, "");
    }

    /** Takes the repository's row lock, under which refs, pins and assignments change. A transaction must take this lock first. */
    public Uni<RepositoryWithMode> lock(Sql transaction, RepositoryId id) {
        return readWithMode(transaction, id, " FOR NO KEY UPDATE OF repositories");
    }

    /** Returns the repositories that exist, and makes their deletion wait for the transaction. Writes to them do not wait. */
    public Uni<List<RepositoryId>> lockAgainstDeletion(Sql transaction, List<RepositoryId> ids) {
        String query = "SELECT id FROM repositories WHERE id = ANY($1) ORDER BY id FOR KEY SHARE";
        Object values = ids.stream().map(RepositoryId::value).toArray(Long[]::new);
        return ids.isEmpty() ? just(ids) : transaction.list(query, row -> new RepositoryId(row.getLong(0)), values);
    }

    public Uni<RepositoryId> nextId() {
        return database.one("SELECT next_id('repository_ids')", row -> new RepositoryId(row.getLong(0)));
    }

    /** Inserts the repository at the target's version. Its ref log begins at that version. */
    public Uni<Repository> insert(Sql transaction, NewRepository wanted, ReplicaTarget target) {
        return failIfNameTaken(
                wanted.name(),
                transaction.one(
                        """
                INSERT INTO repositories (id, virtual_storage, relative_path, replica_path, origin, generation, nonce, log_floor,
                                          default_branch, default_branch_chosen, replication_factor, forked_from, network_id, expires_at)
                VALUES ($1, $2, $3, $4, $5, $6, $7, $6, $8, $9, $10, $11, $12, $13)
                """ + RETURNING,
                        Repository::from,
                        target.id(),
                        wanted.name().virtualStorage(),
                        wanted.name().relativePath(),
                        target.replicaPath(),
                        target.origin(),
                        target.version().generation(),
                        target.version().nonce(),
                        target.defaultBranch(),
                        wanted.defaultBranch() != null,
                        wanted.replicationFactor(),
                        wanted.lineage().forkedFrom(),
                        wanted.lineage().networkId(),
                        wanted.expiresAt()));
    }

    /**
     * Sets the name and settings of a locked repository. If the default branch in {@code values} is null, the stored one stays. A new
     * default branch raises the fence, so that a write which knows the old one does not leave the replicas' HEAD pointing at it.
     */
    public Uni<Repository> update(
            Sql transaction, RepositoryId id, NewRepository values, @Nullable KeepAroundMode mode) {
        String statement = """
                UPDATE repositories
                SET relative_path = $2, default_branch = coalesce($3, default_branch),
                    default_branch_chosen = default_branch_chosen OR $3 IS NOT NULL,
                    default_branch_since = CASE WHEN $3 <> default_branch THEN clock_timestamp() ELSE default_branch_since END,
                    fence = CASE WHEN $3 <> default_branch THEN fence + 1 ELSE fence END,
                    replication_factor = $4, keep_around_mode = $5, revision = next_id('repository_revisions')
                WHERE id = $1
                """ + RETURNING;
        String path = values.name().relativePath();
        String label = mode == null ? null : mode.label();
        Uni<Repository> updated = transaction.one(
                statement, Repository::from, id, path, values.defaultBranch(), values.replicationFactor(), label);
        return failIfNameTaken(values.name(), updated);
    }

    /** Sets the quota and the expiry of a locked repository. Null removes either. Call {@link #update} too, which changes the ETag. */
    public Uni<Void> setLimits(
            Sql transaction, RepositoryId id, @Nullable Long quotaBytes, @Nullable Instant expiresAt) {
        return transaction.execute("""
                UPDATE repositories
                SET quota_bytes = $2, expires_at = $3, fence = CASE WHEN quota_bytes IS DISTINCT FROM $2 THEN fence + 1 ELSE fence END
                WHERE id = $1""", id, quotaBytes, expiresAt);
    }

    /** Makes every write that has been prepared but not committed start again. */
    public Uni<Void> raiseFence(Sql sql, RepositoryId id) {
        return sql.update("UPDATE repositories SET fence = fence + 1 WHERE id = $1", id)
                .chain(rows -> failIf(rows == 0, () -> Repository.notFound(id)));
    }

    public Uni<Void> raiseFencesOf(Sql transaction, String node) {
        return transaction.execute(
                "UPDATE repositories SET fence = fence + 1 WHERE id IN (SELECT repository_id FROM replicas WHERE node = $1)",
                node);
    }

    /** Moves the repository's row to {@code deleted_repositories}, where the delete can be undone for {@code undoWithin}. */
    public Uni<Void> delete(Sql transaction, RepositoryId id, Duration undoWithin) {
        return Loops.pipelined(List.of(
                transaction.execute("DELETE FROM repositories WHERE id = $1", id),
                transaction.execute(
                        "UPDATE deleted_repositories SET remove_at = now() + $2::float8 * interval '1 second' WHERE id = $1",
                        id,
                        Sql.seconds(undoWithin))));
    }

    /** Returns repositories whose time for housekeeping has come, and clears that time. */
    public Uni<List<RepositoryId>> takeDueForHousekeeping(Sql transaction, int limit) {
        return transaction.list("""
                UPDATE repositories SET housekeep_at = NULL
                WHERE id = ANY(ARRAY(SELECT id FROM repositories WHERE housekeep_at <= now()
                                     ORDER BY housekeep_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED))
                RETURNING id""", row -> new RepositoryId(row.getLong("id")), limit);
    }

    public Uni<Void> housekeepWithin(Sql sql, RepositoryId id, Duration delay) {
        String statement =
                "UPDATE repositories SET housekeep_at = least(housekeep_at, now() + $2::float8 * interval '1 second') WHERE id = $1";
        return sql.execute(statement, id, Sql.seconds(delay));
    }

    private Uni<Batcher.Answers<Optional<Repository>>> findAll(List<RepositoryName> names) {
        String[] storages = Sql.texts(names, RepositoryName::virtualStorage);
        String[] paths = Sql.texts(names, RepositoryName::relativePath);
        Uni<List<Repository>> rows = database.lookups().list(BY_NAMES, Repository::from, storages, paths);
        return rows.map(found -> {
            Map<RepositoryName, Repository> byName = new HashMap<>();
            found.forEach(repository -> byName.put(repository.name(), repository));
            return Batcher.Answers.of(
                    names.stream().map(byName::get).map(Optional::ofNullable).toList());
        });
    }

    private static Placement placementFrom(RepositoryId id, List<Row> rows) {
        Row first = rows.stream().findFirst().orElseThrow(() -> Repository.notFound(id));
        Stream<Row> replicas = rows.stream().filter(row -> row.getString("node") != null);
        return new Placement(Repository.from(first), replicas.map(Replica::from).toList());
    }

    private static Uni<RepositoryWithMode> readWithMode(Sql sql, RepositoryId id, String locking) {
        return existing(id, sql.first(WITH_MODE + locking, Catalog::withEffectiveMode, id));
    }

    private static RepositoryWithMode withEffectiveMode(Row row) {
        Repository repository = Repository.from(row);
        KeepAroundMode global = KeepAroundMode.parse(row.getString("global_mode"));
        return new RepositoryWithMode(repository, KeepAroundMode.effective(global, repository.keepAroundMode()));
    }

    private static <T> Uni<T> existing(RepositoryId id, Uni<Optional<T>> found) {
        return found.map(row -> row.orElseThrow(() -> Repository.notFound(id)));
    }

    private static Uni<Repository> failIfNameTaken(RepositoryName name, Uni<Repository> statement) {
        return statement.onFailure(DatabaseFailures::isUniqueViolation).transform(violation -> name.taken());
    }
}
