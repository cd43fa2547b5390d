package dev.holdfast.feature.erasure;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.feature.erasure.ObjectFiles.ObjectFile;
import dev.holdfast.feature.erasure.PackProbe.Verdict;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The search of this node's disk for one object, in the files of several repositories. It opens no replica, so it finds the same whether a
 * replica is current, behind, corrupt, ahead or given up, and it changes nothing. What it cannot read, it reports as unknown.
 */
@Singleton
public class DiskSearch implements Storage.TransferHandler<DiskSearch.FindObjectFiles> {
    private static final Duration TIME_LIMIT = Duration.ofSeconds(30);
    private static final int MAX_FILES = 100;

    /** How often a directory is listed, if housekeeping keeps moving its packs before they are read. */
    private static final int TRIES = 5;

    private final Disk disk;
    private final DiskWorkers workers;
    private final ReplicaCache replicas;
    private final PackResources resources;
    private final PeerProtocol protocol;

    DiskSearch(Disk disk, DiskWorkers workers, ReplicaCache replicas, PackResources resources, PeerProtocol protocol) {
        this.disk = disk;
        this.workers = workers;
        this.replicas = replicas;
        this.resources = resources;
        this.protocol = protocol;
    }

    /**
     * Asks for a {@link DiskReport} about at least one repository.
     *
     * @param visible the repositories that the caller may see, or null for all
     */
    @Storage.WireName("FindObjectFiles")
    public record FindObjectFiles(
            Sha object,
            List<SearchedDirectory> directories,
            @Nullable Set<RepositoryId> visible) implements Storage.Transfer {}

    public record SearchedDirectory(RepositoryId id, String replicaPath) {}

    /** One result for each directory, in the same order. */
    record DiskReport(List<DirectoryReport> directories) {}

    /** The first files that have the object or may have it. {@code failure} tells why there may be others. */
    record DirectoryReport(List<FoundFile> files, @Nullable String failure) {}

    /** {@code shared} is null for a limited caller, because it would tell of relatives that the caller may not see. */
    record FoundFile(String path, Place place, @Nullable Boolean shared, boolean certain) {}

    @Override
    public Uni<Multi<Buffer>> open(FindObjectFiles request, Multi<Buffer> input) {
        RepositoryId charged = request.directories().get(0).id();
        return just(workers.pipe(
                charged,
                input,
                (in, out) -> out.write(protocol.encode(new Scan(request).run()).getBytes())));
    }

    /** The state of one search. */
    private final class Scan {
        private final FindObjectFiles request;
        private final PackProbe packs;
        private final long deadline = System.nanoTime() + TIME_LIMIT.toNanos();

        Scan(FindObjectFiles request) {
            this.request = request;
            this.packs = new PackProbe(request.object().objectId(), resources);
        }

        /** A disk that is not mounted looks empty, so its presence is checked on both sides of the search. */
        DiskReport run() {
            disk.requirePresent();
            List<DirectoryReport> reports =
                    request.directories().stream().map(this::search).toList();
            disk.requirePresent();
            return new DiskReport(reports);
        }

        private DirectoryReport search(SearchedDirectory directory) {
            for (int tries = 1; ; tries++) {
                try {
                    return new DirectoryReport(examine(list(directory)), null);
                } catch (IOException | Problem failure) {
                    if (!(failure instanceof NoSuchFileException) || tries == TRIES) {
                        return new DirectoryReport(
                                List.of(), disk.explain(directory.id(), failure).detail());
                    }
                }
            }
        }

        private List<ObjectFile> list(SearchedDirectory directory) {
            checkDeadline();
            RepositoryId id = directory.id();
            String path = directory.replicaPath();
            return replicas.whileLocked(
                    id, path, () -> ObjectFiles.list(disk, id, path, request.object(), request.visible()));
        }

        /** The packs that the replica serves from come first, so the limit on files never hides that it has the object. */
        private List<FoundFile> examine(List<ObjectFile> files) throws IOException {
            List<FoundFile> found = new ArrayList<>();
            Comparator<ObjectFile> order =
                    Comparator.comparing(ObjectFile::place).thenComparing(ObjectFile::path);
            for (ObjectFile file : files.stream().sorted(order).toList()) {
                checkDeadline();
                Verdict verdict = switch (file.kind()) {
                    case PACK -> packs.examine(file);
                    case LOOSE -> Verdict.PRESENT;
                    case UNFINISHED -> Verdict.UNKNOWN;
                };
                if (verdict != Verdict.ABSENT) {
                    String path = disk.root().relativize(file.path()).toString();
                    Boolean shared = request.visible() == null ? HardLinks.isShared(file.path()) : null;
                    found.add(new FoundFile(path, file.place(), shared, verdict == Verdict.PRESENT));
                }
                if (found.size() == MAX_FILES) {
                    break;
                }
            }
            return found;
        }

        private void checkDeadline() {
            if (System.nanoTime() - deadline > 0) {
                throw Cause.TIMEOUT.because("The search of the disk took over " + TIME_LIMIT.toSeconds() + " s.");
            }
        }
    }
}
