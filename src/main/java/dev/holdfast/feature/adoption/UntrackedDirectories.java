package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.adopt.Alternates;
import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.ExpectedDirectories.Expected;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The search of this node's disk for directories that belong to no replica and no tombstone. It goes in the order of the paths' segments,
 * follows no link, does not look inside a repository, and changes nothing.
 */
@Singleton
public class UntrackedDirectories implements Storage.TransferHandler<UntrackedDirectories.ListUntracked> {
    private static final int BATCH = 500;

    private final Database database;
    private final ExpectedDirectories directories;
    private final DiskWorkers workers;
    private final Disk disk;
    private final PeerProtocol protocol;
    private final Settings.Node self;

    UntrackedDirectories(
            Database database,
            ExpectedDirectories directories,
            DiskWorkers workers,
            Disk disk,
            PeerProtocol protocol,
            Settings settings) {
        this.database = database;
        this.directories = directories;
        this.workers = workers;
        this.disk = disk;
        this.protocol = protocol;
        this.self = settings.node();
    }

    /** Asks for the untracked directories that follow the path {@code after}. The output is a {@link Found}. */
    @Storage.WireName("ListUntracked")
    public record ListUntracked(String after, int limit) implements Storage.Transfer {}

    /** One page of untracked directories. */
    public record Found(List<Untracked> directories) {}

    /** A directory that the catalog does not know. */
    public record Untracked(
            String replicaPath,
            @Nullable RepositoryId formerId,
            @Nullable Long generation) {}

    @Override
    public Uni<Multi<Buffer>> open(ListUntracked page, Multi<Buffer> input) {
        return just(workers.transfer(() -> list(page, path -> true))
                .map(protocol::encode)
                .toMulti());
    }

    /** Walks the whole disk, and plans the adoption of what is untracked. */
    Uni<AdoptionPlan> plan() {
        return workers.transfer(() -> plan(disk.root().toRealPath(), path -> true));
    }

    /** Walks the whole disk, and refuses the directory if an untracked one borrows from it. Only its borrowers are looked up. */
    Uni<?> requireNoBorrower(String lender) {
        Uni<AdoptionPlan> borrowers = workers.transfer(() -> {
            BareRepository.locate(disk, lender);
            Path root = disk.root().toRealPath();
            return plan(root, path -> Alternates.allLenders(root, path).contains(lender));
        });
        return borrowers.invoke(plan -> plan.requireNoBorrower(lender));
    }

    /** The directory at the path, unless it is tracked. Refuses a path that adoption would refuse. */
    Uni<Optional<Untracked>> at(String replicaPath) {
        return workers.transfer(() -> untrackedAmong(List.of(BareRepository.locate(disk, replicaPath))).stream()
                .findFirst());
    }

    private AdoptionPlan plan(Path root, Predicate<String> wanted) throws IOException {
        List<Untracked> all =
                list(new ListUntracked("", Integer.MAX_VALUE), wanted).directories();
        return new AdoptionPlan(
                all.stream().map(Untracked::replicaPath).toList(), path -> Alternates.allLenders(root, path));
    }

    private Found list(ListUntracked page, Predicate<String> wanted) throws IOException {
        disk.requirePresent();
        List<String> after = List.of(page.after().split("/", -1));
        Deque<Path> unvisited = new ArrayDeque<>(subdirectories(disk.root()));
        unvisited.remove(disk.root().resolve(Disk.OWN));
        List<Untracked> found = new ArrayList<>();
        while (found.size() < page.limit() && !unvisited.isEmpty()) {
            found.addAll(untrackedAmong(nextCandidates(unvisited, after, wanted)));
        }
        return new Found(found.stream().limit(page.limit()).toList());
    }

    /** Walks on, and returns the next repositories and the next non-empty directories that have no subdirectory. */
    private List<Path> nextCandidates(Deque<Path> unvisited, List<String> after, Predicate<String> wanted) {
        List<Path> candidates = new ArrayList<>();
        while (candidates.size() < BATCH && !unvisited.isEmpty()) {
            Path directory = unvisited.pop();
            String[] segments = replicaPath(directory).split("/", -1);
            int order = Arrays.compare(
                    segments, after.stream().limit(segments.length).toArray(String[]::new));
            if (order < 0) {
                continue;
            }
            List<Path> below = BareRepository.resembles(directory) ? List.of() : subdirectories(directory);
            for (int i = below.size() - 1; i >= 0; i--) {
                unvisited.push(below.get(i));
            }
            if (order > 0
                    && below.isEmpty()
                    && wanted.test(replicaPath(directory))
                    && !entries(directory).isEmpty()) {
                candidates.add(directory);
            }
        }
        return candidates;
    }

    /** The catalog is asked after the disk was read. A replica's row precedes its directory, so a new replica is never reported. */
    private List<Untracked> untrackedAmong(List<Path> candidates) throws IOException {
        List<String> paths = candidates.stream().map(this::replicaPath).toList();
        Map<String, Repository> tracked =
                block(directories.at(database, self.name(), self.virtualStorage(), paths)).stream()
                        .map(Expected::repository)
                        .collect(Collectors.toMap(Repository::replicaPath, repository -> repository));
        List<Tombstone> tombstones = block(directories.tombstonesAt(database, self.name(), paths));
        List<Untracked> untracked = new ArrayList<>();
        for (Path directory : candidates) {
            String path = replicaPath(directory);
            Repository repository = tracked.get(path);
            Stamp stamp = Files.isReadable(directory.resolve(Stamp.FILE))
                    ? Stamp.read(directory).orElse(null)
                    : null;
            if (stamp == null) {
                if (repository == null && Files.exists(directory)) {
                    untracked.add(new Untracked(path, null, null));
                }
            } else if ((repository == null || !stamp.belongsTo(repository.id(), repository.origin()))
                    && tombstones.stream()
                            .noneMatch(tombstone -> tombstone.replicaPath().equals(path)
                                    && tombstone.proves(stamp.id(), stamp.origin(), stamp.version()))) {
                untracked.add(new Untracked(path, stamp.id(), stamp.version().generation()));
            }
        }
        return untracked;
    }

    private String replicaPath(Path directory) {
        return disk.root().relativize(directory).toString();
    }

    private static List<Path> subdirectories(Path directory) {
        return entries(directory).stream()
                .filter(entry -> Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS))
                .sorted(Comparator.comparing(entry -> entry.getFileName().toString()))
                .toList();
    }

    /** A directory that may not be read, such as {@code lost+found}, must not hide the others. */
    private static List<Path> entries(Path directory) {
        try {
            return DurableFiles.list(directory);
        } catch (IOException unreadable) {
            return List.of();
        }
    }
}
