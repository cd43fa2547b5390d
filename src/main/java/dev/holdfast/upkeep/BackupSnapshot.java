package dev.holdfast.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.pins.PinRecords;
import dev.holdfast.reflog.Refs;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Workers;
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
    private final Refs refs;
    private final PinRecords pins;
    private final Workers workers;
    private final Disk disk;

    BackupSnapshot(Database database, Catalog catalog, Refs refs, PinRecords pins, Workers workers, Disk disk) {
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
                        Refs.Ref::name,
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
