package dev.holdfast.feature.adoption;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.share.NetworkKeyFile;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Lineage;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Finds the fork network that a former replica belonged to, by the {@linkplain ReplicaTarget#networkKey key} on its disk. So relatives
 * that are adopted after a lost database find each other again, in any order and on any node.
 */
@Singleton
class FormerNetworks {
    private static final String NETWORK = """
            SELECT coalesce(network_id, id) FROM repositories WHERE origin >> 16 = $1 AND virtual_storage = $2
            UNION ALL SELECT coalesce(network_id, id) FROM deleted_repositories WHERE origin >> 16 = $1 AND virtual_storage = $2
            UNION ALL SELECT network_id FROM mixed_networks WHERE network_key = $1 AND virtual_storage = $2
            LIMIT 1""";

    /** Blocks. A directory without a stamp is no former replica, and has no key. */
    static Optional<Long> keyOnDisk(Path directory, Optional<Stamp> stamp) throws IOException {
        Optional<Long> written = NetworkKeyFile.read(directory);
        return stamp.map(former -> written.orElse(ReplicaTarget.networkKey(former.origin())));
    }

    /**
     * The network of the repositories that have this key, or a new one if there are none. The key stays locked until the transaction
     * ends, so that two relatives which are adopted at once do not begin a network each.
     */
    Uni<Lineage> lockLineage(Sql transaction, long key, String virtualStorage) {
        return transaction
                .execute("SELECT pg_advisory_xact_lock($1::bigint)", key)
                .chain(() -> transaction.first(NETWORK, row -> new RepositoryId(row.getLong(0)), key, virtualStorage))
                .map(network -> new Lineage(null, network.orElse(null)));
    }
}
