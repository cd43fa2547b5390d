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
import org.jspecify.annotations.Nullable;

/** Chooses nodes for new replicas by their load: the number of replicas that each has. Counting is slow, so the counts are cached. */
@Singleton
public class NodeLoads {
    private static final Duration RECOUNT_AFTER = Duration.ofSeconds(30);

    private final SingleFlight<Boolean, Map<String, Long>> counting = new SingleFlight<>();
    private final Map<String, Long> loads = new ConcurrentHashMap<>();
    private final RateLimitedLog log = new RateLimitedLog(NodeLoads.class);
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
        return ensureCounted().map(unused -> {
            List<String> chosen = leastLoaded(candidates, count);
            chosen.forEach(node -> loads.merge(node, 1L, Long::sum));
            return chosen;
        });
    }

    /** The result is shuffled, because its first node becomes the primary. */
    private List<String> leastLoaded(List<String> candidates, int count) {
        Map<String, Long> snapshot = Map.copyOf(loads);
        List<String> nodes = new ArrayList<>(candidates);
        Collections.shuffle(nodes);
        nodes.sort(Comparator.comparing((String node) -> !membership.healthy(node))
                .thenComparing(node -> snapshot.getOrDefault(node, 0L)));
        List<String> chosen = new ArrayList<>(nodes.subList(0, Math.min(count, nodes.size())));
        Collections.shuffle(chosen);
        return chosen;
    }

    /** Waits for the first count, and refreshes later ones in the background. Call it before a transaction that will {@link #choose}. */
    public Uni<?> ensureCounted() {
        Long last = countedAt;
        Uni<?> count = counting.join(
                true,
                () -> replicas.countByNode(database).invoke(counts -> {
                    loads.keySet().retainAll(counts.keySet());
                    loads.putAll(counts);
                    countedAt = System.nanoTime();
                }));
        if (last != null && System.nanoTime() - last > RECOUNT_AFTER.toNanos()) {
            log.start("Counting replicas", count);
        }
        return last == null ? count : done();
    }
}
