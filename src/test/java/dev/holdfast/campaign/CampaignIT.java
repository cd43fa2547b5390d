package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.campaign.Nemesis.Fault;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code mvn verify} runs a few faults of the kinds that need no restart. {@code bin/campaign} runs any number, of every kind. */
class CampaignIT {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int FAULTS = Integer.getInteger("faults", 8);
    private static final List<Fault> KINDS = System.getProperty("faults") == null
            ? Stream.of(Fault.values()).filter(Nemesis::combines).toList()
            : Stream.of(Fault.values())
                    .filter(fault -> fault.name().matches(System.getProperty("kinds", ".*")))
                    .toList();
    private static final int CLIENTS = 9;

    /** Newest first. */
    private final Queue<Call> history = Collections.asLifoQueue(new ConcurrentLinkedDeque<>());

    private final Random seeds = new Random(SEED);

    @Test
    void noPromiseIsBrokenAndTheClusterConvergesByItself() throws Exception {
        try (Rig rig = new Rig()) {
            rig.cluster.nodes().forEach(node -> node.allowInLog("has been blocked for"));
            Nemesis nemesis = new Nemesis(rig, KINDS, new Random(seeds.nextLong()), history);
            try {
                List<Client> clients = underLoad(rig, () -> {
                    while (nemesis.log().size() < FAULTS) {
                        nemesis.strike();
                    }
                });
                rig.awaitConverged(true);
                clients.forEach(client -> IntStream.range(0, 6).forEach(i -> client.readRefs()));
            } finally {
                Files.write(
                        Path.of("target", "campaign.log"),
                        Stream.concat(nemesis.log().stream(), history.stream().map(Call::toString))
                                .sorted()
                                .toList());
                System.out.printf(
                        "Seed %d: %d faults, %,d operations %s. All are in target/campaign.log.%n",
                        SEED, nemesis.log().size(), operations(), tally());
            }
            Checker checker = new Checker(List.copyOf(history));
            assertThat(checker.violations().stream().limit(10))
                    .as("Promises broken with seed %d", SEED)
                    .isEmpty();
            assertWholeOnEveryReplica(rig, checker);
        }
    }

    /** The first repository has only the full grace, and the others none. */
    private List<Client> underLoad(Rig rig, Runnable faults) throws Exception {
        List<Client> clients = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            Random random = new Random(seeds.nextLong());
            Caller caller = new Caller(
                    rig.cluster.nodes(), Duration.ofMillis(i < CLIENTS / 3 ? 15_000 : 1500), random, history);
            clients.add(new Client(
                    "client-" + i,
                    caller,
                    random,
                    rig.repos.get(i % 3).id(),
                    i % 3 == 0 ? Duration.ofDays(14).toSeconds() : 0));
        }
        AtomicBoolean running = new AtomicBoolean(true);
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        List<Future<?>> work = clients.stream()
                .<Future<?>>map(client -> threads.submit(() -> {
                    while (running.get()) {
                        client.step();
                    }
                }))
                .toList();
        try {
            faults.run();
        } finally {
            running.set(false);
            threads.shutdown();
        }
        for (Future<?> client : work) {
            client.get();
        }
        return clients;
    }

    /** After one more pruning, stock Git fetches every ref and every kept commit from each node, and checks their history. */
    private static void assertWholeOnEveryReplica(Rig rig, Checker checker) {
        for (Repo repo : rig.repos) {
            repo.prune(0);
            rig.verify(repo);
            byte[] kept = checker.keptForGood(repo.id()).stream()
                    .map(sha -> sha + ":refs/kept/" + sha + "\n")
                    .collect(Collectors.joining())
                    .getBytes(UTF_8);
            for (Node node : rig.cluster.nodes()) {
                Git git = Git.init(node.token(), "--bare");
                git.pipe(
                        kept,
                        "-c",
                        "fetch.fsckObjects=true",
                        "fetch",
                        "--quiet",
                        "--stdin",
                        repo.via(node).url(),
                        "refs/*:refs/all/*");
            }
        }
    }

    /** One read of the refs is recorded once for each ref. */
    private long operations() {
        return history.stream().map(Call::start).distinct().count();
    }

    private Map<Call.Result, Long> tally() {
        return history.stream()
                .collect(Collectors.toMap(Call::start, Call::result, (first, second) -> first))
                .values()
                .stream()
                .collect(Collectors.groupingBy(result -> result, TreeMap::new, Collectors.counting()));
    }
}
