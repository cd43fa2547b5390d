package dev.holdfast.campaign;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Strikes a node at one step of its work, which is told from outside: by what crosses its sockets, or lies in its directories. */
final class Ambush {
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final int PRUNINGS = 4;
    private static final Duration PATIENCE_PER_PRUNING = Duration.ofSeconds(2);
    private static final Duration BETWEEN_LOOKS = Duration.ofNanos(100_000);

    private final Rig rig;

    Ambush(Rig rig) {
        this.rig = rig;
    }

    /** Kills the first node whose connection passes on a request with this text. */
    Optional<Strikes.Struck> killAfter(Function<Rig.Wiring, Proxy> connection, String text) {
        return firstTo(
                        connection,
                        (proxy, chosen) -> proxy.onRequest(
                                text,
                                () -> {},
                                () -> chosen.get()
                                        .ifPresent(node -> node.process().destroyForcibly())))
                .map(node -> new Strikes.Struck(node, () -> {
                    node.awaitExit();
                    node.start();
                }));
    }

    /** Freezes the first node that sends this text, which arrives only once the node is resumed. */
    Optional<Strikes.Struck> freezeBefore(Function<Rig.Wiring, Proxy> connection, String text) {
        CompletableFuture<Void> resumed = new CompletableFuture<>();
        Consumer<Node> freeze = node -> {
            node.freeze();
            resumed.join();
            node.resume();
        };
        return firstTo(
                        connection,
                        (proxy, chosen) ->
                                proxy.onRequest(text, () -> chosen.get().ifPresent(freeze), () -> {}))
                .map(node -> new Strikes.Struck(node, () -> {
                    resumed.complete(null);
                    node.resume();
                }));
    }

    /** Holds back the first request to PostgreSQL that has this text, which {@code cause} brings about, until the fault ends. */
    Optional<Strikes.Struck> holdBack(String text, Runnable cause) {
        CompletableFuture<Void> released = new CompletableFuture<>();
        return firstTo(
                        Rig.Wiring::postgres,
                        (proxy, chosen) ->
                                proxy.onRequest(text, () -> chosen.get().ifPresent(node -> released.join()), () -> {}),
                        cause)
                .map(node -> new Strikes.Struck(node, () -> released.complete(null)));
    }

    /** Starts housekeeping with no grace, and kills the node when a path like this appears in its replica. */
    Optional<Strikes.Struck> killWhilePruning(Node node, String glob) {
        Repo repo = rig.repos().get(1);
        Path replica = rig.directory(node, repo.id());
        PathMatcher sign = FileSystems.getDefault().getPathMatcher("glob:" + glob);
        Path watched = replica.resolve(glob.substring(0, glob.indexOf('/')));
        for (int run = 0; run < PRUNINGS; run++) {
            rig.startPruning(repo, 0);
            if (appears(watched, path -> sign.matches(replica.relativize(path)))) {
                node.process().destroyForcibly();
                node.awaitExit();
                return Optional.of(new Strikes.Struck(node, node::start));
            }
        }
        return Optional.empty();
    }

    /** Some steps last only a millisecond. A thread that never paused would miss them, because the kernel would take its processor away. */
    private static boolean appears(Path directory, Predicate<Path> sign) {
        for (long end = System.nanoTime() + PATIENCE_PER_PRUNING.toNanos(); System.nanoTime() < end; ) {
            LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
            if (!directory.toFile().exists()) {
                continue;
            }
            try (Stream<Path> paths = Files.walk(directory, 3)) {
                if (paths.anyMatch(sign)) {
                    return true;
                }
            } catch (IOException | UncheckedIOException changedMeanwhile) {
                // The next look will tell.
            }
        }
        return false;
    }

    private Optional<Node> firstTo(
            Function<Rig.Wiring, Proxy> connection, BiConsumer<Proxy, Supplier<Optional<Node>>> setTrap) {
        return firstTo(connection, setTrap, () -> {});
    }

    /** The trap on each node's proxy can ask for its node, and only the first to ask gets it. */
    private Optional<Node> firstTo(
            Function<Rig.Wiring, Proxy> connection,
            BiConsumer<Proxy, Supplier<Optional<Node>>> setTrap,
            Runnable onceSet) {
        CompletableFuture<Optional<Node>> first = new CompletableFuture<>();
        rig.wiring.forEach((node, wiring) -> setTrap.accept(
                connection.apply(wiring), () -> Optional.of(node).filter(own -> first.complete(Optional.of(own)))));
        onceSet.run();
        return first.completeOnTimeout(Optional.empty(), PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
