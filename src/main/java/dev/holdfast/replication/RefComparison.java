package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;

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

    /** A value of a ref. A null {@code sha} means that the ref does not exist. */
    private record Value(RefName name, @Nullable Sha sha) {}

    RefComparison(Database database, Catalog catalog, RefLog log, RefSlices slices) {
        this.database = database;
        this.catalog = catalog;
        this.log = log;
        this.slices = slices;
    }

    /**
     * Whether the ref files are readable, and each ref has PostgreSQL's value or a value that it has had since {@code generation}. The
     * {@code reader} must call {@link #read} on a worker thread.
     */
    public Uni<Boolean> agrees(
            RepositoryId id, long generation, Function<RefSlices.Slice, Uni<Map<RefName, Sha>>> reader) {
        Set<Value> differing = ConcurrentHashMap.newKeySet();
        Function<RefSlices.Slice, Uni<?>> compare = slice -> reader.apply(slice)
                .invoke(found -> slice.difference(found)
                        .forEach((name, wanted) -> differing.add(new Value(name, found.get(name)))));
        return slices.each(id, compare)
                .chain(() -> differing.isEmpty() ? just(differing) : valuesSince(id, generation))
                .map(logged -> logged.containsAll(differing))
                .onFailure(Unreadable.class)
                .recoverWithItem(false);
    }

    /** Reads a slice from the files, and blocks. An open replica would not do: it answers from memory and from files opened long ago. */
    public static Map<RefName, Sha> read(Path directory, RefSlices.Slice slice) {
        FileRepositoryBuilder builder = new FileRepositoryBuilder().setGitDir(directory.toFile());
        try (Repository files = builder.setBare().build()) {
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
