package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;
import static java.util.Objects.requireNonNull;

import dev.holdfast.peer.tls.PeerTls;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.nodes.JoinCheck;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.nodes.NodesTable;
import io.quarkus.runtime.Quarkus;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * This node's place in the cluster: it joins, sends heartbeats through PostgreSQL, and keeps a view of the other nodes. The view is up
 * to a second old, so it may guide routing, but safety must never depend on it.
 */
@Singleton
public class Membership {
    private static final Logger LOG = Logger.getLogger(Membership.class);

    private static final Duration SILENCE_POLL = Duration.ofMillis(250);

    private final RateLimitedLog warnings = new RateLimitedLog(Membership.class);
    private final UUID processId = UUID.randomUUID();
    private final Database database;
    private final NodesTable nodes;
    private final PeerTls tls;
    private final Settings.Node self;
    private volatile Map<String, Node> view = Map.of();
    private volatile boolean stopping;
    private volatile long refreshedAt = System.nanoTime();
    private volatile long watchingSince = System.nanoTime();

    Membership(Database database, NodesTable nodes, PeerTls tls, Settings settings) {
        this.database = database;
        this.nodes = nodes;
        this.tls = tls;
        this.self = settings.node();
    }

    public String self() {
        return self.name();
    }

    /** Tells this run of the node from earlier and later ones. The {@code nodes} table has it beside the heartbeat. */
    public UUID processId() {
        return processId;
    }

    public boolean clustered() {
        return self.cluster() != null;
    }

    public Collection<Node> members() {
        return view.values();
    }

    public boolean healthy(String name) {
        Node node = view.get(name);
        return name.equals(self()) ? !stopping : node != null && node.healthy();
    }

    /** Whether the node has announced that it is stopping, and has not started since. */
    public boolean stopping(String name) {
        Node node = view.get(name);
        return node != null && node.stopping();
    }

    /** The node, looked up afresh if it joined after the view was taken. */
    public Uni<Optional<Node>> find(String name) {
        Uni<?> lookedUp = view.containsKey(name) ? done() : refresh();
        return lookedUp.map(unused -> Optional.ofNullable(view.get(name)));
    }

    /** The node that the field {@code node} of a request names. */
    public Uni<Node> named(@Nullable String name) {
        return find(Input.required("node", name))
                .map(found ->
                        found.orElseThrow(() -> Input.invalid("node", "must be one of those in GET /api/v1/nodes")));
    }

    public Uni<List<Node>> refresh() {
        return nodes.all(database.brief()).invoke(this::updateView);
    }

    /**
     * How long this process has read the heartbeats without a break. Before that PostgreSQL may have been away, so an earlier silence
     * says nothing about any one node.
     */
    public Duration watchedFor() {
        return Duration.ofNanos(System.nanoTime() - watchingSince);
    }

    /** Completes once the node's heartbeats have ceased, which may be never. */
    public Uni<Void> whenSilent(String name) {
        Multi<Long> polls =
                Multi.createFrom().ticks().startingAfter(SILENCE_POLL).every(SILENCE_POLL);
        Predicate<Long> silent =
                poll -> Optional.ofNullable(view.get(name)).map(Node::silent).orElse(false);
        return polls.onOverflow().drop().filter(silent).toUni().replaceWithVoid();
    }

    /**
     * Registers this process, or fails with a {@link BadSetting}. If the node's name or disk still seems to be in use, this first
     * waits for the earlier process's heartbeats to cease. {@code onNewDisk} runs in the registering transaction.
     */
    public Uni<Void> join(UUID diskId, Function<Sql, Uni<Void>> onNewDisk) {
        return database.transaction(transaction -> nodes.lock(transaction)
                        .chain(() -> joinCheck(transaction, diskId))
                        .chain(check -> admit(transaction, check, onNewDisk))
                        .chain(() -> nodes.register(transaction, self, diskId, processId, tls.fingerprint())))
                .onFailure(StillTaken.class)
                .retry()
                .withBackOff(Duration.ofMillis(250), Duration.ofMillis(250))
                .withJitter(0)
                .atMost(Node.UNHEALTHY_AFTER.toSeconds() * 4 + 4)
                .onFailure(StillTaken.class)
                .transform(taken -> requireNonNull(taken.getCause()))
                .call(this::refresh);
    }

    /** Tells the other nodes to route around this one. */
    public Uni<Void> leave() {
        stopping = true;
        return heartbeat();
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> heartbeat() {
        Uni<Boolean> beat = nodes.recordHeartbeat(database.brief(), self(), processId, stopping);
        return warnings.survive("The heartbeat", beat.chain(listed -> listed ? refresh() : exitAsUnregistered()));
    }

    private void updateView(List<Node> all) {
        long now = System.nanoTime();
        if (now - refreshedAt > Node.UNHEALTHY_AFTER.toNanos()) {
            watchingSince = now;
        }
        refreshedAt = now;
        view = all.stream().collect(Collectors.toUnmodifiableMap(Node::name, node -> node));
    }

    private Uni<JoinCheck> joinCheck(Sql transaction, UUID diskId) {
        return nodes.all(transaction)
                .chain(members -> nodes.withAnotherKey(transaction, tls.fingerprint())
                        .map(withAnotherKey -> JoinCheck.of(self, diskId, members, withAnotherKey)));
    }

    private Uni<Void> admit(Sql transaction, JoinCheck check, Function<Sql, Uni<Void>> onNewDisk) {
        if (check instanceof JoinCheck.Wait wait) {
            throw new StillTaken(wait.refusal());
        }
        if (check instanceof JoinCheck.Rename rename) {
            LOG.infof("This disk belonged to the node %s, which is now called %s", rename.from(), self());
            return nodes.rename(transaction, rename.from(), self());
        }
        if (check instanceof JoinCheck.NewDisk) {
            LOG.warnf("The node %s has a new, empty disk. Its replicas will be copied again", self());
            return onNewDisk.apply(transaction);
        }
        return done();
    }

    /** Exits instead of registering again. A new start has to pass the {@link JoinCheck}, and checks each replica afresh. */
    private Uni<List<Node>> exitAsUnregistered() {
        LOG.errorf(
                "The database no longer lists this process as the node %s: another took the name, the node was forgotten, "
                        + "or the database was restored. Stopping",
                self());
        Quarkus.asyncExit(1);
        return just(List.of());
    }

    /** A refusal to join that may lapse, once the earlier process counts as silent. */
    private static final class StillTaken extends RuntimeException {
        StillTaken(BadSetting refusal) {
            super(refusal);
        }
    }
}
