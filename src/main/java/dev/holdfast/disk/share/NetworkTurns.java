package dev.holdfast.disk.share;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.KeyedQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes the replicas of a fork network on this node take turns. Two that looked at the same time would not see each other's files, and
 * each would keep its own. A network may have more members than one replica looks at, so each is also shown those that had the last turns.
 * No thread waits for a turn. Thread-safe.
 */
@Singleton
public class NetworkTurns {
    private static final int REMEMBERED_NETWORKS = 256;
    private static final int REMEMBERED_REPLICAS = 8;

    private final KeyedQueue<Turn> turns = new KeyedQueue<>();

    /** The replicas that had the last turns, latest first. The networks are in the order of their last turns, latest last. */
    private final Map<RepositoryId, List<Path>> recent = new LinkedHashMap<>();

    /** Each activity has its own turns, so that a fork or a repair never waits for a relative's housekeeping. */
    public enum Activity {
        FORKING,
        REPACKING,
        RELINKING
    }

    private record Turn(RepositoryId network, Activity activity) {}

    /**
     * Runs the work in the turn of the replica in this directory, or at once if the replica has no relatives here. Work that has begun
     * keeps the turn until it ends, even if the caller cancels.
     */
    public <T> Uni<T> take(Activity activity, Path replica, Relatives relatives, Function<Relatives, Uni<T>> work) {
        if (relatives.isEmpty()) {
            return work.apply(relatives);
        }
        RepositoryId network = relatives.network();
        Supplier<Uni<T>> inTurn = () -> work.apply(relatives.preferring(recentExcept(network, replica)))
                .eventually(() -> remember(network, replica));
        return turns.run(new Turn(network, activity), inTurn);
    }

    private synchronized List<Path> recentExcept(RepositoryId network, Path directory) {
        return recent.getOrDefault(network, List.of()).stream()
                .filter(other -> !other.equals(directory))
                .toList();
    }

    private synchronized void remember(RepositoryId network, Path directory) {
        List<Path> latest = Stream.concat(Stream.of(directory), recentExcept(network, directory).stream())
                .limit(REMEMBERED_REPLICAS)
                .toList();
        recent.remove(network);
        recent.put(network, latest);
        if (recent.size() > REMEMBERED_NETWORKS) {
            recent.remove(recent.keySet().iterator().next());
        }
    }
}
