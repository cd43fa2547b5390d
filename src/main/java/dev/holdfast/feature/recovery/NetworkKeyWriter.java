package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.share.NetworkKeyFile;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Gives a {@link NetworkKeyFile} to each replica whose origin does not show its fork network, so that adoption finds its relatives after a
 * lost database. Only the networks in the table {@code mixed_networks} have such members, and only a migration fills that table.
 */
@Singleton
class NetworkKeyWriter {
    private static final String KEYS = "SELECT network_id, network_key FROM mixed_networks WHERE network_id = ANY($1)";

    private final Database database;
    private final DiskWorkers workers;
    private final Disk disk;

    NetworkKeyWriter(Database database, DiskWorkers workers, Disk disk) {
        this.database = database;
        this.workers = workers;
        this.disk = disk;
    }

    /** The keys of the mixed networks that these repositories belong to, by the networks' IDs. */
    Uni<Map<RepositoryId, Long>> keysFor(List<Repository> repositories) {
        Object networks =
                repositories.stream().map(each -> each.networkId().value()).toArray(Long[]::new);
        return database.list(KEYS, row -> Map.entry(new RepositoryId(row.getLong(0)), row.getLong(1)), networks)
                .map(keys -> keys.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    /** Writes nothing into a directory that is not the repository's replica. */
    Uni<Void> write(Repository repository, Map<RepositoryId, Long> keys) {
        long own = repository.target().networkKey();
        long key = keys.getOrDefault(repository.networkId(), own);
        return when(
                key != own,
                () -> workers.call(() -> {
                    Path directory = disk.directory(repository.replicaPath());
                    if (Stamp.read(directory)
                            .filter(stamp -> stamp.belongsTo(repository.id(), repository.origin()))
                            .isPresent()) {
                        NetworkKeyFile.ensure(directory, key);
                    }
                    return true;
                }));
    }
}
