package dev.holdfast.disk.share;

import static dev.holdfast.platform.async.Unis.deferred;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RepositoryId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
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

    private final Vertx vertx;

    /** For each turn that is taken, what starts the work that waits for it. */
    private final Map<Turn, Queue<Runnable>> waiting = new HashMap<>();

    /** The replicas that had the last turns, latest first. The networks are in the order of their last turns, latest last. */
    private final Map<RepositoryId, List<Path>> recent = new LinkedHashMap<>();

    NetworkTurns(Vertx vertx) {
        this.vertx = vertx;
    }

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
        Turn turn = new Turn(relatives.network(), activity);
        Uni<T> inTurn = deferred(() -> work.apply(relatives.preferring(recentExcept(turn.network(), replica))));
        return Uni.createFrom().emitter(emitter -> {
            Context caller = vertx.getOrCreateContext();
            AtomicBoolean wanted = new AtomicBoolean(true);
            emitter.onTermination(() -> wanted.set(false));
            Runnable run = () -> {
                if (wanted.get()) {
                    inTurn.eventually(() -> end(turn, replica)).subscribe().with(emitter::complete, emitter::fail);
                } else {
                    passOn(turn);
                }
            };
            enqueue(turn, () -> caller.runOnContext(unused -> run.run()));
        });
    }

    private synchronized void enqueue(Turn turn, Runnable start) {
        Queue<Runnable> queue = waiting.putIfAbsent(turn, new ArrayDeque<>());
        if (queue == null) {
            start.run();
        } else {
            queue.add(start);
        }
    }

    private synchronized void passOn(Turn turn) {
        Runnable next = requireNonNull(waiting.get(turn)).poll();
        if (next == null) {
            waiting.remove(turn);
        } else {
            next.run();
        }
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
        passOn(turn);
    }
}
