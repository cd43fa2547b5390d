package dev.holdfast.campaign;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.eclipse.jgit.util.FileUtils;

/** How each {@link Fault} is brought about, with real signals, sockets and files. */
final class Strikes {
    /** The statement that commits new pins is a transaction of its own, and names their event. */
    private static final List<String> COMMITS = List.of("COMMIT\0", "pins_kept");

    /** With a brief fault's length, well past the time to undelete, and short of the 5 s after which an idle transaction is ended. */
    private static final Duration UNDELETE_DELAY = Duration.ofMillis(3900);

    private final Rig rig;
    private final Ambush ambush;
    private final Decay decay;
    private final Random random;
    private final History history;

    record Struck(Node node, Runnable ending) {}

    Strikes(Rig rig, Random random, History history) {
        this.rig = rig;
        this.ambush = new Ambush(rig);
        this.decay = new Decay(rig, random, history);
        this.random = random;
        this.history = history;
    }

    Optional<Struck> begin(Fault fault, Node node) {
        return switch (fault) {
            case KILL_WITH_LEASE ->
                ambush.killAfter(
                        Rig.Wiring::redis,
                        "lease:repository:" + any(rig.repos()).id() + "\r\n");
            case KILL_IN_COPY -> ambush.killAfter(Rig.Wiring::peers, "/SendPack");
            case KILL_IN_PREPARE -> ambush.killAfter(Rig.Wiring::peers, "/Prepare");
            case KILL_IN_COMMIT -> ambush.killAfter(Rig.Wiring::postgres, "refs_changed");
            case KILL_AFTER_COMMIT -> ambush.killAfter(Rig.Wiring::postgres, any(COMMITS));
            case KILL_IN_APPLY -> ambush.killAfter(Rig.Wiring::peers, "/Apply");
            case KILL_IN_REPACK -> ambush.killWhilePruning(node, "holdfast-tmp/*/pack/pack-{base,rest}-*");
            case KILL_WITH_PACKS_ASIDE -> ambush.killWhilePruning(node, "holdfast-aside/pack/*");
            case KILL_IN_DISCARD -> ambush.killWhilePruning(node, "holdfast-tmp/*/discarded");
            case FREEZE_BEFORE_COMMIT ->
                ambush.freezeBefore(Rig.Wiring::postgres, any(List.of("BEGIN\0", "pins_kept")));
            case DELAY_UNDELETE -> delayUndelete();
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
            case MISROUTE_TO_STANDBY -> rig.postgres.misroute(wiring.postgres());
            case FLUSH_REDIS -> rig.redis.flush();
            case FAIL_OVER_REDIS -> rig.redis.failOver(wiring.redis(), rig.addresses(Rig.Wiring::redis));
            case FREEZE, FREEZE_BRIEFLY -> freeze(List.of(node));
            case FREEZE_TWO -> freezeAllBut(node);
            case PAUSE_PINS -> pausePins();
            case RESTART_POSTGRES -> rig.postgres.restart();
            case FAIL_OVER_POSTGRES -> rig.postgres.failOver(rig.addresses(Rig.Wiring::postgres));
            case SKEW_CLOCK -> skewClock(node);
            case KILL -> whileDown(node, () -> {});
            case WIPE_DISK -> destroy(node, directory -> wipe(node));
            case DAMAGE_REFS -> destroy(node, directory -> garble(directory.resolve("reftable"), "*.ref"));
            case DAMAGE_PACK -> destroy(node, directory -> garble(directory.resolve("objects/pack"), "*.pack"));
            case SILENT_DAMAGE_RUNNING -> decay.damageAnyFile(node, false);
            case SILENT_DAMAGE_STOPPED -> decay.damageAnyFile(node, true);
            case SILENT_DAMAGE_OF_BLOBS -> decay.damageBlobs(node, false);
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

    /**
     * Holds an undelete back just after it has found that it is in time, until the repository's directories are due to be removed. The
     * statement that moves the repository back is known by the new name that it carries.
     */
    private Optional<Struck> delayUndelete() {
        String name = "undeleted/" + UUID.randomUUID();
        Recorder recorder = new Recorder(rig.cluster.nodes(), Rig.CONVERGENCE, new Random(random.nextLong()), history);
        Writes writes = new Writes(recorder);
        Optional<Long> deleted = writes.create("deleted/" + UUID.randomUUID())
                .map(created -> created.get("id").asLong())
                .filter(id -> writes.push(id, Client.TRUNK, Call.NO_REF).isPresent() && writes.delete(id));
        recorder.close();
        return deleted.flatMap(id -> {
            FutureTask<Boolean> undelete = new FutureTask<>(() -> {
                try (recorder) {
                    return writes.undelete(id, name);
                }
            });
            return ambush.holdBack(name, new Thread(undelete)::start)
                    .map(held -> new Struck(held.node(), () -> {
                        Nemesis.hold(UNDELETE_DELAY);
                        held.ending().run();
                        if (Unchecked.get(undelete::get)) {
                            history.add(Call.note(Call.Kind.COPIES, id, "", "", Long.toString(rig.copiesOf(id)), ""));
                        }
                    }));
        });
    }

    private Runnable pausePins() {
        Consumer<String> mode = label -> rig.call("PATCH", "/settings", Map.of("keep_around_mode", label));
        mode.accept("paused");
        return () -> {
            rig.repos().subList(1, 3).forEach(repo -> rig.prune(repo, 0));
            mode.accept("retry");
        };
    }

    /** By more than the grace period and the history, either way. */
    private Runnable skewClock(Node node) {
        whileDown(node, () -> node.env(FakeTime.environment(any(List.of("+40d", "-40d")))))
                .run();
        Nemesis.hold(Duration.ofSeconds(2));
        return () -> whileDown(node, () -> node.env("LD_PRELOAD", null)).run();
    }

    private static Runnable whileDown(Node node, Runnable action) {
        node.kill();
        action.run();
        return node::start;
    }

    /** Silent damage is found by verification, and only then may the next copy go. */
    private Runnable destroy(Node node, Consumer<Path> how) {
        rig.awaitReplicas();
        Repo repo = any(rig.repos());
        Runnable start = whileDown(node, () -> how.accept(rig.directory(node, repo.id())));
        return () -> {
            start.run();
            rig.verify(repo);
            rig.awaitReplicas();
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
