package dev.holdfast.disk.share;

import dev.holdfast.disk.WaitLimit;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/**
 * Makes the replicas of a fork network on this node take turns. Two that looked at the same time would not see each other's files, and
 * each would keep its own. A network may have more members than one replica looks at, so each is also shown those that had the last turns.
 * Thread-safe.
 */
@Singleton
public class NetworkTurns {
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final int REMEMBERED_NETWORKS = 256;
    private static final int REMEMBERED_REPLICAS = 8;

    private final Set<Turn> taken = new HashSet<>();

    /** The replicas that had the last turns, latest first. The networks are in the order of their last turns, latest last. */
    private final Map<RepositoryId, List<Path>> recent = new LinkedHashMap<>();

    /** Each activity has its own turns, so that a repair never waits for a relative's housekeeping. */
    public enum Activity {
        REPACKING,
        RELINKING
    }

    private record Turn(RepositoryId network, Activity activity) {}

    /** Blocks. Runs the work in the replica's turn, or at once if the replica has no relatives here. */
    public <T> T take(Activity activity, OpenReplica replica, Relatives relatives, IOFunction<Relatives, T> work)
            throws IOException {
        if (relatives.isEmpty()) {
            return work.apply(relatives);
        }
        Turn turn = new Turn(relatives.network(), activity);
        if (!WaitLimit.of(PATIENCE).await(millis -> tryBegin(turn, millis))) {
            throw Cause.CONTENDED.because("Other repositories of its fork network keep repository "
                    + replica.objects().id() + " waiting. It is tried again.");
        }
        try {
            return work.apply(relatives.preferring(recentExcept(turn.network(), replica.directory())));
        } finally {
            end(turn, replica.directory());
        }
    }

    private synchronized boolean tryBegin(Turn turn, long millis) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (taken.contains(turn) && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return taken.add(turn);
    }

    private synchronized List<Path> recentExcept(RepositoryId network, Path directory) {
        return recent.getOrDefault(network, List.of()).stream()
                .filter(other -> !other.equals(directory))
                .toList();
    }

    private synchronized void end(Turn turn, Path directory) {
        List<Path> latest = Stream.concat(Stream.of(directory), recentExcept(turn.network(), directory).stream())
                .limit(REMEMBERED_REPLICAS)
                .toList();
        recent.remove(turn.network());
        recent.put(turn.network(), latest);
        if (recent.size() > REMEMBERED_NETWORKS) {
            recent.remove(recent.keySet().iterator().next());
        }
        taken.remove(turn);
        notifyAll();
    }
}
