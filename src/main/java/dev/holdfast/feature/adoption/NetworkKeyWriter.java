package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.share.NetworkKeyFile;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * The scheduled duty that writes a {@link NetworkKeyFile} into each replica on this node whose origin does not show its fork network.
 * {@link FormerNetworks} needs that file after a lost database. Any directory may be adopted then, so the directories of deleted
 * repositories and of replicas that were given up get the file too. Only a replica that is ahead of the database is left as it is.
 *
 * <p>Such origins occur only in the networks of the table {@code mixed_networks}, which is empty in most installations.
 */
@Singleton
class NetworkKeyWriter {
    private static final int PAGE = 1000;
    private static final Member BEFORE_ALL = new Member(0, new RepositoryId(0), 0, "", 0);

    /** The inner {@code LIMIT} makes PostgreSQL begin with the networks, so that it reads no repository outside them. */
    private static final String NEXT_PAGE = """
            SELECT mixed.network_id, id, origin, replica_path, network_key FROM mixed_networks mixed, LATERAL (
              SELECT id, origin, replica_path
              FROM (SELECT id, network_id, origin, replica_path FROM repositories
                    UNION ALL SELECT id, network_id, origin, replica_path FROM deleted_repositories) members
              WHERE (id = mixed.network_id OR network_id = mixed.network_id)
                AND id > CASE WHEN mixed.network_id = $2 THEN $3::bigint ELSE 0 END
                AND origin >> 16 <> network_key
                AND NOT EXISTS (SELECT FROM replicas WHERE repository_id = id AND node = $1 AND state = 'ahead')
                AND NOT EXISTS (SELECT FROM deleted_replicas WHERE repository_id = id AND node = $1 AND state = 'ahead')
              ORDER BY id LIMIT $4) member
            WHERE mixed.network_id >= $2 ORDER BY mixed.network_id, id LIMIT $4""";

    private final RateLimitedLog log = new RateLimitedLog(NetworkKeyWriter.class);
    private final Database database;
    private final ClusterStorage storages;
    private final DiskWorkers workers;
    private final Disk disk;
    private final String self;
    private volatile Member last = BEFORE_ALL;

    NetworkKeyWriter(
            Database database, ClusterStorage storages, DiskWorkers workers, Disk disk, Membership membership) {
        this.database = database;
        this.storages = storages;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    private record Member(long networkId, RepositoryId id, long origin, String replicaPath, long networkKey) {
        static Member from(Row row) {
            return new Member(
                    row.getLong("network_id"),
                    new RepositoryId(row.getLong("id")),
                    row.getLong("origin"),
                    row.getString("replica_path"),
                    row.getLong("network_key"));
        }
    }

    @Scheduled(every = "4s", concurrentExecution = SKIP)
    Uni<Void> writeNextPage() {
        Uni<List<Member>> pass = database.list(NEXT_PAGE, Member::from, self, last.networkId(), last.id(), PAGE)
                .call(page -> when(!page.isEmpty(), () -> storages.onOwnDisk(() -> Loops.each(page, this::write))))
                .invoke(this::advance);
        return log.survive("Writing the keys of fork networks", pass);
    }

    private Uni<Void> write(Member member) {
        Uni<Boolean> written = workers.call(() -> {
            NetworkKeyFile.ensure(
                    disk.directory(member.replicaPath()), member.id(), member.origin(), member.networkKey());
            return true;
        });
        return log.survive("Writing the key of a fork network", written);
    }

    private void advance(List<Member> page) {
        last = page.size() < PAGE ? BEFORE_ALL : page.get(PAGE - 1);
    }
}
