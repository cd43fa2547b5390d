package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.HexFormat;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * A row of the catalog.
 *
 * @param origin the nonce of generation 0
 * @param fence raised by whatever could make a Prepare in flight out of date
 * @param releases raised whenever a pin loses its last owner
 * @param logFloor the ref log is complete above this generation
 * @param defaultBranchChosen if false, the first branch that is pushed becomes the default
 * @param keepAroundMode null to follow the installation's mode
 * @param revision rises with each change of name or settings
 * @param pushedAt when a ref other than a pin's was last changed
 * @param sizeBytes what the largest replica's packs take, including those that it shares with forks
 * @param networkId the first repository of the fork network, which may be this one
 * @param expiresAt when the repository is to be deleted
 */
public record Repository(
        RepositoryId id,
        RepositoryName name,
        String replicaPath,
        long origin,
        Version version,
        long fence,
        long releases,
        long logFloor,
        String defaultBranch,
        boolean defaultBranchChosen,
        int replicationFactor,
        @Nullable KeepAroundMode keepAroundMode,
        long revision,
        Instant createdAt,
        @Nullable Instant pushedAt,
        long sizeBytes,
        @Nullable Long quotaBytes,
        @Nullable RepositoryId forkedFrom,
        RepositoryId networkId,
        @Nullable Instant expiresAt) {

    /** The columns that {@link #from} reads. */
    static final String COLUMNS = """
            id, virtual_storage, relative_path, replica_path, origin, repositories.generation, nonce, fence, releases, log_floor,
            default_branch, default_branch_chosen, replication_factor, repositories.keep_around_mode, revision,
            repositories.created_at, pushed_at, repositories.size_bytes, quota_bytes, forked_from,
            coalesce(network_id, id) AS network_id, repositories.expires_at""";

    /** Where a new repository's replicas lie. The prefix differs from GitLab's, because an adopted repository keeps its GitLab path. */
    public static String replicaPath(RepositoryId id) {
        return "@holdfast/" + HexFormat.ofDelimiter("/").formatHex(DigestUtils.sha256(id.toString()), 0, 2) + "/" + id;
    }

    public static Problem notFound(RepositoryId id) {
        return ErrorCode.REPOSITORY_NOT_FOUND.because("There is no repository " + id + ".");
    }

    /** Checks an ID from a request. A repository that the caller may not see is reported as not found. */
    public static RepositoryId visibleTo(Caller caller, long id) {
        RepositoryId repository = new RepositoryId(id);
        if (!caller.sees(repository)) {
            throw notFound(repository);
        }
        return repository;
    }

    public long generation() {
        return version.generation();
    }

    /** Whether no write has committed, and the fence has not been raised, since the earlier row was read. */
    public boolean unchangedSince(Repository earlier) {
        return version.equals(earlier.version) && fence == earlier.fence;
    }

    public ReplicaTarget target() {
        return new ReplicaTarget(id, origin, replicaPath, version, defaultBranch);
    }

    Repository at(Version next) {
        return new Repository(
                id,
                name,
                replicaPath,
                origin,
                next,
                fence,
                releases,
                logFloor,
                defaultBranch,
                defaultBranchChosen,
                replicationFactor,
                keepAroundMode,
                revision,
                createdAt,
                pushedAt,
                sizeBytes,
                quotaBytes,
                forkedFrom,
                networkId,
                expiresAt);
    }

    static Repository from(Row row) {
        String mode = row.getString("keep_around_mode");
        Long parent = row.getLong("forked_from");
        return new Repository(
                new RepositoryId(row.getLong("id")),
                new RepositoryName(row.getString("virtual_storage"), row.getString("relative_path")),
                row.getString("replica_path"),
                row.getLong("origin"),
                new Version(row.getLong("generation"), row.getLong("nonce")),
                row.getLong("fence"),
                row.getLong("releases"),
                row.getLong("log_floor"),
                row.getString("default_branch"),
                row.getBoolean("default_branch_chosen"),
                row.getInteger("replication_factor"),
                mode == null ? null : KeepAroundMode.parse(mode),
                row.getLong("revision"),
                row.getOffsetDateTime("created_at").toInstant(),
                Sql.instant(row, "pushed_at"),
                row.getLong("size_bytes"),
                row.getLong("quota_bytes"),
                parent == null ? null : new RepositoryId(parent),
                new RepositoryId(row.getLong("network_id")),
                Sql.instant(row, "expires_at"));
    }
}
