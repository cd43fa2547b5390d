package dev.holdfast.campaign;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.File;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;

/** How each {@link Fault} is brought about, with real signals, sockets and files. */
final class Strikes {
    /** The statement that commits new pins is a transaction of its own, and names their event. */
    private static final List<String> COMMITS = List.of("COMMIT\0", "pins_kept");

    private final Rig rig;
    private final Ambush ambush;
    private final Decay decay;
    private final Random random;
    private final Queue<Call> history;

    record Struck(Node node, Runnable ending) {}

    Strikes(Rig rig, Random random, Queue<Call> history) {
        this.rig = rig;
        this.ambush = new Ambush(rig);
        this.decay = new Decay(rig, random, history);
        this.random = random;
        this.history = history;
    }

    Optional<Struck> begin(Fault fault, Node node) {
        return switch (fault) {
            case KILL_WITH_LEASE -> ambush.killAfter(Rig.Wiring::redis, "\r\nNX\r\n");
            case KILL_IN_COPY -> ambush.killAfter(Rig.Wiring::peers, "/SendPack");
            case KILL_IN_PREPARE -> ambush.killAfter(Rig.Wiring::peers, "/Prepare");
            case KILL_IN_COMMIT -> ambush.killAfter(Rig.Wiring::postgres, "refs_changed");
            case KILL_AFTER_COMMIT -> ambush.killAfter(Rig.Wiring::postgres, any(COMMITS));
            case KILL_IN_APPLY -> ambush.killAfter(Rig.Wiring::peers, "/Apply");
            case KILL_IN_REPACK -> ambush.killWhilePruning(node, "holdfast-tmp/*/pack/*.bitmap");
            case KILL_WITH_PACKS_ASIDE -> ambush.killWhilePruning(node, "holdfast-aside/pack/*");
            case KILL_IN_DISCARD -> ambush.killWhilePruning(node, "holdfast-tmp/*/discarded");
            case FREEZE_BEFORE_COMMIT ->
                ambush.freezeBefore(Rig.Wiring::postgres, any(List.of("BEGIN\0", "pins_kept")));
            case FULL_DISK ->
                Optional.of(new Struck(rig.onSmallDisk(), rig.smallDisk().filled()::close));
            default -> Optional.of(new Struck(node, atOnce(fault, node)));
        };
    }

    private Runnable atOnce(Fault fault, Node node) {
        Rig.Wiring wiring = rig.wiring.get(node);
        return switch (fault) {
            case CUT_PEERS -> hamper(wiring.peers(), Proxy::cut);
            case STALL_PEERS -> hamper(wiring.peers(), Proxy::stall);
            case DELAY_PEERS -> hamper(wiring.peers(), proxy -> proxy.delay(Duration.ofMillis(150)));
            case CUT_POSTGRES -> hamper(wiring.postgres(), Proxy::cut);
            case STALL_POSTGRES -> hamper(wiring.postgres(), Proxy::stall);
            case DELAY_POSTGRES -> hamper(wiring.postgres(), proxy -> proxy.delay(Duration.ofMillis(50)));
            case LOSE_COMMIT_ANSWERS -> hamper(wiring.postgres(), proxy -> proxy.loseAnswersTo(any(COMMITS)));
            case CUT_REDIS -> hamper(wiring.redis(), Proxy::cut);
            case STALL_REDIS -> hamper(wiring.redis(), Proxy::stall);
            case DELAY_REDIS -> hamper(wiring.redis(), proxy -> proxy.delay(Duration.ofMillis(100)));
            case FLUSH_REDIS -> flushRedis();
            case FREEZE -> freeze(List.of(node));
            case FREEZE_TWO -> freezeAllBut(node);
            case PAUSE_PINS -> pausePins(node);
            case RESTART_POSTGRES -> restartPostgres();
            case SKEW_CLOCK -> skewClock(node);
            case KILL -> whileDown(node, () -> {});
            case WIPE_DISK -> destroy(node, directory -> wipe(node));
            case DAMAGE_REFS -> destroy(node, directory -> garble(directory.resolve("reftable"), "*.ref"));
            case DAMAGE_PACK -> destroy(node, directory -> garble(directory.resolve("objects/pack"), "*.pack"));
            case SILENT_DAMAGE_RUNNING -> decay.begin(node, false);
            case SILENT_DAMAGE_STOPPED -> decay.begin(node, true);
            default -> throw new IllegalArgumentException(fault.name());
        };
    }

    private static Runnable hamper(Proxy proxy, Consumer<Proxy> how) {
        how.accept(proxy);
        return proxy::restore;
    }

    private static Runnable freeze(List<Node> nodes) {
        nodes.forEach(Node::freeze);
        return () -> nodes.forEach(Node::resume);
    }

    private Runnable freezeAllBut(Node survivor) {
        Runnable resume = freeze(
                rig.cluster.nodes().stream().filter(node -> node != survivor).toList());
        // A signal takes a moment to stop every thread.
        Nemesis.hold(Duration.ofMillis(100));
        long start = System.nanoTime();
        return () -> {
            history.add(new Call(
                    Call.Kind.MINORITY, 0, survivor.name(), "", "", Call.Result.OK, "", start, System.nanoTime()));
            resume.run();
        };
    }

    private Runnable flushRedis() {
        rig.stores.redis(
                redis -> IntStream.range(0, 200).mapToObj(i -> redis.flushAll()).toList());
        return () -> {};
    }

    private Runnable pausePins(Node node) {
        Consumer<String> mode = label -> await().atMost(Rig.CONVERGENCE)
                .ignoreExceptions()
                .untilAsserted(() -> node.api()
                        .patch("/settings", Map.of("keep_around_mode", label))
                        .statusCode(200));
        mode.accept("paused");
        return () -> {
            rig.repos.subList(1, 3).forEach(repo -> repo.prune(0));
            mode.accept("retry");
        };
    }

    private Runnable restartPostgres() {
        rig.stores.postgres().stop();
        return rig.stores.postgres()::start;
    }

    /** By more than the grace period and the history, either way. */
    private Runnable skewClock(Node node) {
        String library = Stream.of(Objects.requireNonNull(new File("/usr/lib").listFiles()))
                .map(directory -> new File(directory, "faketime/libfaketime.so.1"))
                .filter(File::exists)
                .findAny()
                .orElseThrow(() -> new AssertionError("Install libfaketime, or leave SKEW_CLOCK out with -Dkinds."))
                .getPath();
        whileDown(
                        node,
                        () -> node.env(Map.of(
                                "LD_PRELOAD",
                                library,
                                "FAKETIME",
                                any(List.of("+40d", "-40d")),
                                "FAKETIME_DONT_FAKE_MONOTONIC",
                                1,
                                "FAKETIME_FORCE_MONOTONIC_FIX",
                                0)))
                .run();
        Nemesis.hold(Duration.ofSeconds(3));
        return () -> whileDown(node, () -> node.env("LD_PRELOAD", null)).run();
    }

    private static Runnable whileDown(Node node, Runnable action) {
        node.kill();
        action.run();
        return node::start;
    }

    /** Silent damage is found by verification, and only then may the next copy go. */
    private Runnable destroy(Node node, Consumer<Path> how) {
        rig.awaitConverged(false);
        Repo repo = any(rig.repos);
        Runnable start = whileDown(node, () -> how.accept(rig.directory(node, repo)));
        return () -> {
            start.run();
            rig.verify(repo);
            rig.awaitConverged(false);
        };
    }

    private void wipe(Node node) {
        Unchecked.run(() -> FileUtils.delete(rig.root(node).toFile(), FileUtils.RECURSIVE));
        rig.strangers.plant(rig.root(node));
    }

    private void garble(Path directory, String glob) {
        Unchecked.run(() -> {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, glob)) {
                for (Path file : files) {
                    byte[] bytes = Files.readAllBytes(file);
                    if (bytes.length > 0) {
                        random.ints(8, 0, bytes.length).forEach(place -> bytes[place] ^= 0x55);
                        Files.write(file, bytes);
                    }
                }
            }
        });
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
