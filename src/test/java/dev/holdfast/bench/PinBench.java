package dev.holdfast.bench;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Pins of distinct commits on one node, against stock Git. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PinBench {
    private static final int TURNS = 5;

    private static Node node;

    @BeforeAll
    static void warmUp() {
        node = Fixtures.tuned(Node.on(Stores.withIsolatedRedis())).start();
        single(node, 2, 6000);
        single(node, 16, 25_000);
        single(node, 16, 25_000);
    }

    @AfterAll
    static void stop() {
        node.close();
        node.stores().close();
    }

    @Test
    @Order(1)
    void sixteenClients() {
        compare(List.of(node), 16, 10_000, 10_000, "pins, 16 clients, one repository");
    }

    @Test
    @Order(2)
    void oneClient() {
        compare(List.of(node), 1, 1000, 1000, "pins, one client");
    }

    @Test
    @Order(3)
    void aThousandRepositories() {
        Git git = Git.init(node.token(), "--bare");
        List<String> shas = git.commits("main", 5 * (2 + TURNS));
        Repo source = Repo.create(node);
        git.run("push", "--quiet", source.url(), "main");
        long[] ids = new long[1000];
        Load.run(node, 4, ids.length, (wire, i) -> {
            ids[i] = wire.call("POST", "/repositories", Map.of("relative_path", "many/" + i))
                    .expect(201)
                    .json()
                    .get("id")
                    .asLong();
            Map<String, String> main = Map.of("name", "refs/heads/main", "new_sha", shas.get(shas.size() - 1));
            wire.call(
                            "POST",
                            "/repositories/" + ids[i] + "/ref-transactions",
                            Map.of("updates", List.of(main), "from_repository_id", source.id()))
                    .expect(200);
        });
        IntFunction<Double> fiveInEach = turn -> Load.run(
                        node,
                        16,
                        5 * ids.length,
                        (wire, i) ->
                                Fixtures.pin(wire, ids[i % ids.length], List.of(shas.get(5 * turn + i / ids.length))))
                .perSecond();
        var unused = List.of(fiveInEach.apply(TURNS), fiveInEach.apply(TURNS + 1));
        Figures.ratio(
                "pins, 16 clients, 1,000 repositories", "/s", Turns.take(TURNS, fiveInEach, turn -> PlainGit.pins(16)));
        LongStream.of(ids).forEach(id -> Fixtures.assertPinned(new Repo(node, id), shas));
    }

    @Test
    @Order(4)
    void batchesAndABacklog() {
        batches(20);
        Turns<Double> rates = Turns.take(TURNS, turn -> batches(10), turn -> PlainGit.batches(10_000));
        Figures.ratio("pins, 1,000 a request", "/s", rates);

        Repo repo = Repo.create(node);
        List<String> shas = repo.pushCommits("main", 100_000);
        node.stores().awaitNoLeases();
        node.stores().redis().stop();
        Load.run(
                node,
                1,
                10,
                (wire, i) -> wire.call(
                                "POST",
                                "/keep-around",
                                Fixtures.pinBody(repo.id(), shas.subList(i * 10_000, (i + 1) * 10_000)))
                        .expect(202));
        double seconds = Clock.seconds(() -> {
            node.stores().redis().start();
            await().atMost(Duration.ofMinutes(5))
                    .until(() -> node.api()
                                    .list("/jobs?kind=keep_around&state=done&repository_id=" + repo.id())
                                    .size()
                            == 1);
        });
        Fixtures.assertPinned(repo, shas);
        Figures.ratio(
                "draining 100,000 pins that waited for Redis, against that rate",
                "/s",
                shas.size() / seconds,
                Figures.median(rates.holdfast()));
    }

    /** One SHA a request, in a new repository. */
    static Load single(Node node, int clients, int count) {
        Repo repo = Repo.create(node);
        List<String> shas = commits(repo, count);
        Load load = oneByOne(List.of(node), clients, repo, shas);
        Fixtures.assertPinned(repo, shas);
        return load;
    }

    /** One SHA a request in a new repository, in turns with stock Git. */
    static void compare(List<Node> nodes, int clients, int warmUp, int perTurn, String work) {
        Repo repo = Repo.create(nodes.get(0));
        List<String> shas = commits(repo, warmUp + TURNS * perTurn);
        var unused = oneByOne(nodes, clients, repo, shas.subList(0, warmUp));
        List<Load> loads = new ArrayList<>();
        Turns<Double> rates = Turns.take(
                TURNS,
                turn -> {
                    int first = warmUp + turn * perTurn;
                    loads.add(oneByOne(nodes, clients, repo, shas.subList(first, first + perTurn)));
                    return loads.get(turn).perSecond();
                },
                turn -> PlainGit.pins(clients));
        nodes.forEach(each -> Fixtures.assertPinned(repo.via(each), shas));
        Load all = Load.together(loads);
        Figures.ratio(work, "/s", rates);
        Figures.value(work + ": p99 of all turns", "ms", all.millis(0.99));
        Figures.value(work + ": taken by the host meanwhile", "%", all.stolenPercent());
    }

    private static List<String> commits(Repo repo, int count) {
        List<String> shas = repo.pushCommits("main", count);
        // Else it would come by itself, ten seconds into the measurement.
        repo.prune(0);
        return shas;
    }

    private static Load oneByOne(List<Node> nodes, int clients, Repo repo, List<String> shas) {
        return Load.run(nodes, clients, shas.size(), (wire, i) -> Fixtures.pin(wire, repo.id(), List.of(shas.get(i))));
    }

    private static double batches(int requests) {
        Repo repo = Repo.create(node);
        List<String> shas = repo.pushCommits("main", requests * 1000);
        Load load = Load.run(
                node, 1, requests, (wire, i) -> Fixtures.pin(wire, repo.id(), shas.subList(i * 1000, (i + 1) * 1000)));
        Fixtures.assertPinned(repo, shas);
        return 1000 * load.perSecond();
    }
}
