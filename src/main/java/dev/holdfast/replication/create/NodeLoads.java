package dev.holdfast.replication.create;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.ReplicasTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses nodes for replicas by how many each already has. Counting is slow in a large catalog, so it is done now and then. */
@Singleton
public class NodeLoads {
    private static final Duration RECOUNT = Duration.ofSeconds(30);

    private final SingleFlight<Boolean, Map<String, Long>> counting = new SingleFlight<>();
    private final Map<String, Long> loads = new ConcurrentHashMap<>();
    private final RateLimitedLog quiet = new RateLimitedLog(NodeLoads.class);
    private final Database database;
    private final ReplicasTable replicas;
    private final Membership membership;
    private volatile @Nullable Long countedAt;

    NodeLoads(Database database, ReplicasTable replicas, Membership membership) {
        this.database = database;
        this.replicas = replicas;
        this.membership = membership;
    }

    /** Up to {@code count} of the candidates: the healthy ones first, and among those the least loaded. */
    public Uni<List<String>> choose(List<String> candidates, int count) {
        if (candidates.size() <= 1) {
            return just(candidates.stream().limit(count).toList());
        }
        return counted().map(unused -> {
            List<String> chosen = leastLoaded(candidates, count, membership::healthy, Map.copyOf(loads));
            chosen.forEach(node -> loads.merge(node, 1L, Long::sum));
            return chosen;
        });
    }

    /** In random order, since the first is the primary. */
    static List<String> leastLoaded(
            List<String> candidates, int count, Predicate<String> healthy, Map<String, Long> loads) {
        List<String> nodes = new ArrayList<>(candidates);
        Collections.shuffle(nodes);
        nodes.sort(Comparator.comparing((String node) -> !healthy.test(node))
                .thenComparing(node -> loads.getOrDefault(node, 0L)));
        List<String> chosen = new ArrayList<>(nodes.subList(0, Math.min(count, nodes.size())));
        Collections.shuffle(chosen);
        return chosen;
    }

    /** Only the first count is waited for. Whoever will choose within a transaction does that beforehand. */
    public Uni<?> counted() {
        Long last = countedAt;
        Uni<?> count = counting.join(
                true,
                () -> replicas.countByNode(database).invoke(counts -> {
                    loads.keySet().retainAll(counts.keySet());
                    loads.putAll(counts);
                    countedAt = System.nanoTime();
                }));
        if (last != null && System.nanoTime() - last > RECOUNT.toNanos()) {
            quiet.start("Counting replicas", count);
        }
        return last == null ? count : done();
    }
}
