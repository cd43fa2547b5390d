package dev.holdfast.replication;

import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.refs.RefLog;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.jspecify.annotations.Nullable;

/** Compares the ref files in a replica's directory with PostgreSQL, while writes go on. */
@Singleton
public class RefComparison {
    private final Database database;
    private final Catalog catalog;
    private final RefLog log;
    private final RefSlices slices;

    /** Null is "no such ref". */
    private record Value(RefName name, @Nullable Sha sha) {}

    RefComparison(Database database, Catalog catalog, RefLog log, RefSlices slices) {
        this.database = database;
        this.catalog = catalog;
        this.log = log;
        this.slices = slices;
    }

    /**
     * Whether the files can be read, and each ref in them has PostgreSQL's value, or one that it had at {@code generation} or since.
     *
     * @param reading calls {@link #read} on a worker thread
     */
    public Uni<Boolean> agrees(
            RepositoryId id, long generation, Function<RefSlices.Slice, Uni<Map<RefName, Sha>>> reading) {
        Set<Value> differing = ConcurrentHashMap.newKeySet();
        return slices.each(
                        id,
                        slice -> reading.apply(slice)
                                .invoke(found -> slice.difference(found)
                                        .keySet()
                                        .forEach(name -> differing.add(new Value(name, found.get(name)))))
                                .replaceWithVoid())
                .chain(() -> valuesSince(id, generation))
                .map(logged -> logged.containsAll(differing))
                .onFailure(Unreadable.class)
                .recoverWithItem(false);
    }

    /** Blocks. An open replica would answer from memory, and from files that it opened long ago. */
    public static Map<RefName, Sha> read(Path directory, RefSlices.Slice slice) {
        try (Repository files = new FileRepositoryBuilder()
                .setGitDir(directory.toFile())
                .setBare()
                .build()) {
            return slice.in(files.getRefDatabase());
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            throw new Unreadable(e);
        }
    }

    private Uni<Set<Value>> valuesSince(RepositoryId id, long generation) {
        return catalog.get(id)
                .chain(now -> log.between(database, id, generation, now.generation(), RefLogReplay.MAX_CHANGES))
                .map(changes -> changes.orElse(List.of()).stream()
                        .flatMap(change -> Stream.of(
                                new Value(change.name(), change.oldSha()), new Value(change.name(), change.newSha())))
                        .collect(Collectors.toSet()));
    }

    private static final class Unreadable extends Problem {
        Unreadable(Throwable cause) {
            super(ErrorCode.UNAVAILABLE, "The refs cannot be read: " + cause);
        }
    }
}
