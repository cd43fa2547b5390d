package dev.holdfast.campaign;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;

/** Brings faults on a {@link Rig}, one or two at a time, and ends them. */
final class Nemesis {
    /** Past a lease's term. */
    private static final Duration LONG = Duration.ofSeconds(3);

    enum Fault {
        FREEZE,
        FREEZE_TWO,
        CUT_PEERS,
        STALL_PEERS,
        DELAY_PEERS,
        CUT_POSTGRES,
        STALL_POSTGRES,
        DELAY_POSTGRES,
        LOSE_COMMIT_ANSWERS,
        CUT_REDIS,
        STALL_REDIS,
        FLUSH_REDIS,
        /** From here on, each comes alone. */
        RESTART_POSTGRES,
        KILL,
        FULL_DISK,
        /** From here on, each destroys a copy, so the others must be sound before it. */
        WIPE_DISK,
        DAMAGE_REFS,
        DAMAGE_PACK
    }

    private final List<String> log = new ArrayList<>();
    private final Deque<Fault> deck = new ArrayDeque<>();
    private final Rig rig;
    private final List<Fault> kinds;
    private final Random random;
    private final Queue<Call> history;

    Nemesis(Rig rig, List<Fault> kinds, Random random, Queue<Call> history) {
        this.rig = rig;
        this.kinds = kinds;
        this.random = random;
        this.history = history;
    }

    List<String> log() {
        return log;
    }

    /** Every kind comes once before any comes again. */
    void strike() {
        Deque<Runnable> endings = new ArrayDeque<>();
        Fault first = draw();
        endings.push(begin(first));
        if (combines(first) && !deck.isEmpty() && combines(deck.peek()) && random.nextBoolean()) {
            endings.push(begin(draw()));
        }
        hold(first == Fault.FREEZE || random.nextInt(4) == 0 ? LONG : Duration.ofMillis(100 + random.nextInt(900)));
        endings.forEach(Runnable::run);
        // Lets writes get going, so that the next fault has some to catch.
        long now = System.nanoTime();
        await().atMost(Rig.CONVERGENCE)
                .pollInterval(Duration.ofMillis(100))
                .until(() -> history.stream()
                                .takeWhile(call -> call.end() > now)
                                .filter(call -> call.start() > now && call.is(Call.Kind.WRITE, Call.Result.OK))
                                .limit(5)
                                .count()
                        == 5);
    }

    private Runnable begin(Fault fault) {
        Node node = rig.cluster.node(random.nextInt(3));
        Rig.Wiring wiring = rig.wiring.get(node);
        log.add("%.3f %s %s".formatted(System.nanoTime() / 1e9, fault, node.name()));
        return switch (fault) {
            case FREEZE -> freeze(List.of(node));
            case FREEZE_TWO -> freezeAllBut(node);
            case CUT_PEERS -> hamper(wiring.peers(), Proxy::cut);
            case STALL_PEERS -> hamper(wiring.peers(), Proxy::stall);
            case DELAY_PEERS -> hamper(wiring.peers(), proxy -> proxy.delay(Duration.ofMillis(150)));
            case CUT_POSTGRES -> hamper(wiring.postgres(), Proxy::cut);
            case STALL_POSTGRES -> hamper(wiring.postgres(), Proxy::stall);
            case DELAY_POSTGRES -> hamper(wiring.postgres(), proxy -> proxy.delay(Duration.ofMillis(50)));
            case LOSE_COMMIT_ANSWERS -> hamper(wiring.postgres(), proxy -> proxy.loseAnswersTo("COMMIT"));
            case CUT_REDIS -> hamper(wiring.redis(), Proxy::cut);
            case STALL_REDIS -> hamper(wiring.redis(), Proxy::stall);
            case FLUSH_REDIS -> flushRedis();
            case RESTART_POSTGRES -> restartPostgres();
            case KILL -> whileDown(node, () -> {});
            case FULL_DISK -> fillDisk(node);
            case WIPE_DISK -> destroy(node, repo -> List.of(node.dataDir().resolve("repositories")), Nemesis::delete);
            case DAMAGE_REFS -> destroy(node, repo -> files(repo.via(node), "reftable", ".ref"), this::garble);
            case DAMAGE_PACK -> destroy(node, repo -> files(repo.via(node), "objects/pack", ".pack"), this::garble);
        };
    }

    private Fault draw() {
        if (deck.isEmpty()) {
            List<Fault> shuffled = new ArrayList<>(kinds);
            Collections.shuffle(shuffled, random);
            deck.addAll(shuffled);
        }
        return deck.pop();
    }

    static boolean combines(Fault fault) {
        return fault.compareTo(Fault.RESTART_POSTGRES) < 0;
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
        hold(Duration.ofMillis(100));
        long start = System.nanoTime();
        hold(LONG);
        history.add(
                new Call(Call.Kind.MINORITY, 0, survivor.name(), "", "", Call.Result.OK, "", start, System.nanoTime()));
        return resume;
    }

    private Runnable flushRedis() {
        IntStream.range(0, 200).forEach(i -> rig.stores.redis(redis -> redis.flushAll()));
        return () -> {};
    }

    private Runnable restartPostgres() {
        rig.stores.postgres().stop();
        return rig.stores.postgres()::start;
    }

    private Runnable fillDisk(Node node) {
        whileDown(node, () -> node.env("HOLDFAST_MIN_FREE_SPACE", "1000000GiB")).run();
        hold(LONG);
        return whileDown(node, () -> node.env("HOLDFAST_MIN_FREE_SPACE", null));
    }

    private static Runnable whileDown(Node node, Runnable action) {
        node.kill();
        action.run();
        return node::start;
    }

    /** Silent damage is found by verification, and only then may the next copy go. */
    private Runnable destroy(Node node, Function<Repo, List<Path>> victims, Consumer<Path> how) {
        rig.awaitConverged(false);
        Repo repo = rig.repos.get(random.nextInt(rig.repos.size()));
        List<Path> paths = victims.apply(repo);
        Runnable start =
                whileDown(node, () -> paths.stream().filter(Files::exists).forEach(how));
        return () -> {
            start.run();
            rig.verify(repo);
            rig.awaitConverged(false);
        };
    }

    private static List<Path> files(Repo repo, String directory, String extension) {
        return Stream.of(await().ignoreExceptions()
                        .until(
                                () -> repo.directory()
                                        .resolve(directory)
                                        .toFile()
                                        .listFiles(),
                                Objects::nonNull))
                .filter(file -> file.getName().endsWith(extension))
                .map(File::toPath)
                .toList();
    }

    private static void delete(Path directory) {
        Unchecked.run(() -> FileUtils.delete(directory.toFile(), FileUtils.RECURSIVE));
    }

    private void garble(Path file) {
        Unchecked.run(() -> {
            byte[] bytes = Files.readAllBytes(file);
            for (int i = 0; i < 8; i++) {
                bytes[random.nextInt(bytes.length)] ^= 0x55;
            }
            Files.delete(file);
            Files.write(file, bytes);
        });
    }

    /** A fault's length is its substance, so this is the one place that waits on the clock. */
    private static void hold(Duration length) {
        await().pollDelay(length).atMost(length.plusMinutes(1)).until(() -> true);
    }
}
