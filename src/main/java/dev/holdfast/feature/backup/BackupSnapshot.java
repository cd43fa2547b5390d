package dev.holdfast.feature.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.pins.PinRecords;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Writes a repository's refs and pins, as of one moment, into a manifest on this node's disk. A slow client therefore never
 * holds a transaction open.
 */
@Singleton
class BackupSnapshot {
    private static final int PAGE = 10_000;

    private final Database database;
    private final Catalog catalog;
    private final RefsTable refs;
    private final PinRecords pins;
    private final DiskWorkers workers;
    private final Disk disk;

    BackupSnapshot(
            Database database, Catalog catalog, RefsTable refs, PinRecords pins, DiskWorkers workers, Disk disk) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.pins = pins;
        this.workers = workers;
        this.disk = disk;
    }

    /** Gives the repository as it was at that moment. */
    Uni<Placement> take(RepositoryId id, Path manifest) {
        return database.transaction(view -> view.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                .chain(() -> catalog.placement(view, id))
                .call(placement -> append(manifest, List.of(placement.repository()), BackupManifest::head))
                .call(() -> Loops.pages(
                        after -> refs.list(view, id, "", after, PAGE),
                        RefsTable.Ref::name,
                        page -> append(manifest, page, BackupManifest::ref)))
                .call(() -> Loops.pages(
                        after -> pins.list(view, id, after, PAGE),
                        pin -> pin.sha() + pin.ownership().owner(),
                        page -> append(manifest, page, BackupManifest::pin))));
    }

    private <T> Uni<Path> append(Path manifest, List<T> items, Function<T, String> line) {
        return workers.call(() -> {
            byte[] lines =
                    items.stream().map(line).collect(Collectors.joining()).getBytes(UTF_8);
            // A disk that is down to its reserve can still give a small backup.
            if (items.size() == PAGE) {
                disk.requireRoom(lines.length);
            }
            return Files.write(manifest, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        });
    }
}
