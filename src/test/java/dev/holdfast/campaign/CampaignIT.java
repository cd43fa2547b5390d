package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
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
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The slow tier runs a few faults of the brief kinds. {@code bin/campaign} runs any number, of every kind. */
@Tag("slow")
class CampaignIT {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int FAULTS = Integer.getInteger("faults", 6);
    private static final boolean SHORT = System.getProperty("faults") == null;
    private static final int WRITERS = 9;
    private static final int FOLLOWERS = Integer.getInteger("followers", 3);

    /** How many times each light fault is in the deck of a long run. */
    private static final int LIGHT_CARDS = Integer.getInteger("lightCards", 8);

    /** Newest first. */
    private final Queue<Call> history = Collections.asLifoQueue(new ConcurrentLinkedDeque<>());

    private final Random seeds = new Random(SEED);

    @Test
    void noPromiseIsBrokenAndTheClusterConvergesByItself() throws Exception {
        List<Fault> cards = cards();
        assertThat(cards).as("the faults whose whole name matches -Dkinds").isNotEmpty();
        try (Rig rig = new Rig(cards.contains(Fault.FULL_DISK))) {
            Nemesis nemesis = new Nemesis(rig, cards, new Random(seeds.nextLong()), history);
            try {
                List<Client> clients = underLoad(rig, () -> {
                    while (nemesis.log().size() < FAULTS || Recorder.made.get() < Long.getLong("operations", 0)) {
                        nemesis.strike();
                    }
                });
                long stopped = System.nanoTime();
                rig.awaitConverged(true);
                System.out.printf("Converged %.1f s after the clients stopped.%n", (System.nanoTime() - stopped) / 1e9);
                clients.forEach(Client::readEverything);
                rig.repos.forEach(this::readJournal);
            } catch (ConditionTimeoutException stuck) {
                // A broken promise says more than the standstill that follows from it.
                assertPromisesKept();
                throw stuck;
            } finally {
                report(nemesis);
            }
            Checker checker = assertPromisesKept();
            rig.repos.forEach(repo -> assertWholeOnEveryReplica(rig, repo, checker));
            someLivingForks(rig).forEach(fork -> assertWholeOnEveryReplica(rig, fork, checker));
            assertPurgesEnd(rig);
            assertNoDamageLeft(rig);
            rig.cluster.nodes().forEach(node -> rig.strangers.assertIntact(rig.root(node)));
        }
    }

    private void readJournal(Repo repo) {
        if (repo.refs().containsKey("refs/heads/" + Caller.JOURNAL)) {
            long now = System.nanoTime();
            for (Map<String, Object> commit :
                    repo.node().api().list(repo.path("/commits?limit=1000&author=Client&rev=" + Caller.JOURNAL))) {
                String key = commit.get("message").toString().strip();
                history.add(new Call(
                        Call.Kind.JOURNAL_ENTRY,
                        repo.id(),
                        key,
                        "",
                        commit.get("sha").toString(),
                        Call.Result.OK,
                        "",
                        now,
                        now));
            }
        }
    }

    private Checker assertPromisesKept() {
        Checker checker = new Checker(List.copyOf(history));
        assertThat(checker.violations().stream().limit(10))
                .as("Promises broken with seed %d", SEED)
                .isEmpty();
        return checker;
    }

    private void assertNoDamageLeft(Rig rig) {
        try {
            rig.repos.forEach(new Decay(rig, seeds, history)::inspect);
        } catch (ConditionTimeoutException left) {
            assertPromisesKept();
            throw left;
        }
    }

    private static List<Fault> cards() {
        return Stream.of(Fault.values())
                .filter(fault -> SHORT
                        ? fault.weight == Fault.Weight.LIGHT
                        : fault.name().matches(System.getProperty("kinds", ".*")))
                .flatMap(fault ->
                        Collections.nCopies(fault.weight == Fault.Weight.LIGHT && !SHORT ? LIGHT_CARDS : 1, fault)
                                .stream())
                .toList();
    }

    /** The first repository has only the full grace, and the others none. */
    private List<Client> underLoad(Rig rig, Runnable faults) throws Exception {
        List<Client> clients = IntStream.range(0, WRITERS)
                .mapToObj(i -> client(rig, i, i < WRITERS / 3 ? 15_000 : 1500))
                .toList();
        List<Runnable> steps = Stream.concat(
                        clients.stream().<Runnable>map(client -> client::step),
                        IntStream.range(0, FOLLOWERS)
                                .mapToObj(i -> client(rig, i % WRITERS, 500))
                                .<Runnable>map(client -> client::follow))
                .toList();
        AtomicBoolean running = new AtomicBoolean(true);
        ExecutorService threads = Executors.newFixedThreadPool(steps.size());
        List<Future<?>> work = steps.stream()
                .<Future<?>>map(step -> threads.submit(() -> {
                    while (running.get()) {
                        step.run();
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

    private Client client(Rig rig, int number, long patienceMillis) {
        Random random = new Random(seeds.nextLong());
        return new Client(
                "client-" + number,
                new Caller(rig.cluster.nodes(), Duration.ofMillis(patienceMillis), random, history),
                random,
                rig.repos.get(number % 3).id(),
                number % 3 == 0 ? Duration.ofDays(14).toSeconds() : 0);
    }

    /** After one more pruning, stock Git fetches every ref and every kept commit from each node, and checks their history. */
    private static void assertWholeOnEveryReplica(Rig rig, Repo repo, Checker checker) {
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

    /** The oldest forks, which have seen the most faults. */
    private static Stream<Repo> someLivingForks(Rig rig) {
        return rig.repos.stream()
                .flatMap(parent -> parent.node().api().list(parent.path("/forks")).stream()
                        .limit(SHORT ? 1 : 10)
                        .map(fork -> new Repo(parent.node(), ((Number) fork.get("id")).longValue())));
    }

    /** Each purge that was acknowledged gets done by itself, and then no disk has the repository. */
    private void assertPurgesEnd(Rig rig) {
        for (Call purge : history.stream()
                .filter(call -> call.is(Call.Kind.PURGE, Call.Result.OK))
                .toList()) {
            new Repo(rig.cluster.node(0), purge.repository()).awaitJob(Long.parseLong(purge.value()), "done");
            String path = Repository.replicaPath(new RepositoryId(purge.repository()));
            rig.cluster
                    .nodes()
                    .forEach(node -> assertThat(rig.root(node).resolve(path)).doesNotExist());
        }
    }

    private void report(Nemesis nemesis) throws IOException {
        // One read of the refs is recorded once for each ref.
        Collection<Call> operations = history.stream()
                .filter(Call::isOperation)
                .collect(Collectors.toMap(Call::start, call -> call, (first, second) -> first, TreeMap::new))
                .values();
        try (PrintStream log = new PrintStream(
                new BufferedOutputStream(Files.newOutputStream(Path.of("target", "campaign.log"))), false, UTF_8)) {
            nemesis.log().forEach(log::println);
            history.forEach(log::println);
        }
        System.out.printf(
                "Seed %d: %d faults %s%n%,d operations %s%nanswered %s%nAll are in target/campaign.log.%n",
                SEED,
                nemesis.log().size(),
                nemesis.counts(),
                operations.size(),
                tally(operations, Call::kind),
                tally(operations, Call::result));
    }

    private static <K> Map<K, Long> tally(Collection<Call> calls, Function<Call, K> key) {
        return calls.stream().collect(Collectors.groupingBy(key, TreeMap::new, Collectors.counting()));
    }
}
