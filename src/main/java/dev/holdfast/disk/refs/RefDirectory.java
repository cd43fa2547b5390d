package dev.holdfast.disk.refs;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.jgit.api.PackRefsCommand;
import org.eclipse.jgit.internal.storage.file.FileReftableDatabase;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefDatabase;
import org.eclipse.jgit.lib.RefUpdate;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The files that hold a replica's refs. They are reftables, unless an adopted repository came with Git's files format. This class
 * hides which format it is. Callers hold the replica's lock.
 */
final class RefDirectory {
    private final Path replica;
    private final Disk disk;
    private final Supplier<ObjectReader> objects;
    private volatile @Nullable FileRepository repository;
    private volatile boolean reftable;

    /** Whether JGit has yet to read the newest tables. The read is put off, because a series of pins never needs it. */
    private boolean jgitIsBehind;

    RefDirectory(Path replica, Disk disk, Supplier<ObjectReader> objects) {
        this.replica = replica;
        this.disk = disk;
        this.objects = objects;
    }

    boolean isReftable() {
        reftable = reftable
                || FileReftableDatabase.isReftable(replica.toFile())
                || Files.isRegularFile(replica.resolve("refs/heads"));
        return reftable;
    }

    /** Needs no lock. */
    @Nullable
    FileRepository repositoryIfOpen() {
        return repository;
    }

    FileRepository repository() throws IOException {
        FileRepository open = repository;
        if (open == null) {
            FileRepositoryBuilder builder = new FileRepositoryBuilder().setGitDir(replica.toFile());
            open = new FileRepository(builder.setBare().setup()) {
                @Override
                public ObjectReader newObjectReader() {
                    return objects.get();
                }
            };
            repository = open;
        }
        return open;
    }

    private RefDatabase database() throws IOException {
        RefDatabase database = repository().getRefDatabase();
        if (jgitIsBehind) {
            database.refresh();
            jgitIsBehind = false;
        }
        return database;
    }

    Collection<Ref> withPrefix(String prefix) throws IOException {
        return isReftable() ? database().getRefsByPrefix(prefix) : RefFiles.withPrefix(database(), prefix);
    }

    List<Ref> allButKeepAround() throws IOException {
        return database().getRefsByPrefixWithExclusions(Constants.R_REFS, Set.of(RefName.KEEP_AROUND));
    }

    boolean hasAny(String[] names) throws IOException {
        return database().firstExactRef(names) != null;
    }

    /** In the files format, a write may also copy all of {@code packed-refs}. */
    void requireRoomFor(int refs) {
        Path packed = replica.resolve(Constants.PACKED_REFS);
        long copied = isReftable() ? 0 : packed.toFile().length();
        disk.requireRoom((long) ReftableStack.BYTES_PER_REF * refs + copied);
    }

    void write(Map<RefName, Optional<Sha>> values, TagPeeler peeler) throws IOException {
        if (!isReftable()) {
            RefFiles.write(repository(), values, this::removeStaleLocks);
        } else if (!values.isEmpty()) {
            List<Ref> changes = new ArrayList<>();
            for (Map.Entry<RefName, Optional<Sha>> value : values.entrySet()) {
                RefName name = value.getKey();
                Optional<Sha> sha = value.getValue();
                changes.add(
                        sha.isPresent()
                                ? peeler.ref(name, sha.get().objectId())
                                : new ObjectIdRef.Unpeeled(Ref.Storage.NEW, name.value(), null));
            }
            jgitIsBehind = true;
            ReftableStack.write(root(), changes, disk::hasRoomForFile);
        }
    }

    void pointHeadAt(String branch) throws IOException {
        Ref current = database().exactRef(Constants.HEAD);
        if (current == null || !current.getTarget().getName().equals(Constants.R_HEADS + branch)) {
            removeStaleLocks();
            RefUpdate update = repository().updateRef(Constants.HEAD);
            update.disableRefLog();
            update.link(Constants.R_HEADS + branch);
            sync();
        }
    }

    /** Packs loose refs. Reftables are merged as they are written, so only the tables that a crash left need to be deleted. */
    void compact() throws IOException {
        if (isReftable()) {
            ReftableStack.sweep(root());
        } else {
            requireRoomFor(0);
            database().packRefs(NullProgressMonitor.INSTANCE, new PackRefsCommand(repository()).setAll(true));
        }
    }

    /** Deletes all refs. */
    void clear() throws IOException {
        Path root = root();
        Files.deleteIfExists(replica.resolve(Constants.PACKED_REFS));
        DurableFiles.deleteTree(root);
        Files.createDirectory(root);
    }

    void sync() throws IOException {
        forEach(files(), DurableFiles::sync);
        DurableFiles.sync(replica);
    }

    /** Drops what JGit has cached. The next use opens the repository again. */
    void close() {
        FileRepository open = repository;
        repository = null;
        if (open != null) {
            open.close();
        }
    }

    /** Every lock file is stale, because this process is the only writer and holds the replica's lock. */
    private void removeStaleLocks() throws IOException {
        forEach(files().stream().filter(file -> file.toString().endsWith(".lock")), Files::deleteIfExists);
    }

    private Path root() {
        return replica.resolve(isReftable() ? Constants.REFTABLE : "refs");
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> below = Files.walk(root())) {
            Stream<Path> beside = Stream.of("HEAD", "HEAD.lock", "packed-refs", "packed-refs.lock")
                    .map(replica::resolve);
            return Stream.concat(below, beside.filter(Files::exists)).toList();
        }
    }
}
