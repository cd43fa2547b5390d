package dev.holdfast.damage.seeded;

import dev.holdfast.damage.seeded.DamageCase.Copies;
import dev.holdfast.damage.seeded.DamageCase.When;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs many cases side by side. A restart costs as much as a dozen cases, so those of a round share one: all are prepared,
 * a node is stopped, their files are damaged, and the node starts again.
 */
public final class Rounds {
    private static final int CASES_PER_ROUND = 400;
    private static final int SIDE_BY_SIDE = 24;
    private static final int HISTORIES = 4;

    private final ExecutorService threads;
    private final Scoreboard scores;
    private final List<KnownHistory> histories;
    private final Testbed cluster;
    private final Testbed single;

    private Rounds(long seed, Scoreboard scores, ExecutorService threads, List<Node> clusterNodes, Node singleNode) {
        this.threads = threads;
        this.scores = scores;
        // The cases draw from the seed itself.
        Random random = new Random(~seed);
        histories = IntStream.rangeClosed(1, HISTORIES)
                .mapToObj(i -> new KnownHistory(random.nextLong(), 8 * i))
                .toList();
        KnownHistory foreign = new KnownHistory(random.nextLong(), 8);
        Future<Testbed> alone = threads.submit(() -> new Testbed(List.of(singleNode.awaitStarted()), foreign));
        cluster = new Testbed(clusterNodes, foreign);
        single = Unchecked.get(alone::get);
    }

    public static Scoreboard play(long seed, List<DamageCase> cases) {
        Scoreboard scores = new Scoreboard(seed);
        ExecutorService threads = Executors.newFixedThreadPool(SIDE_BY_SIDE);
        try (Node single = Node.on(Stores.fresh()).env(Testbed.SETTINGS).launch();
                Cluster cluster = Cluster.start(3, node -> node.env(Testbed.SETTINGS))) {
            Rounds rounds = new Rounds(seed, scores, threads, cluster.nodes(), single);
            for (int from = 0; from < cases.size(); from += CASES_PER_ROUND) {
                if (from > 0) {
                    System.out.println(scores.progress());
                }
                rounds.round(
                        cases.subList(from, Math.min(cases.size(), from + CASES_PER_ROUND)),
                        cluster.node(from / CASES_PER_ROUND % 3));
            }
        } finally {
            threads.shutdownNow();
        }
        return scores;
    }

    /** The cases of a running node are prepared after the restart, which would otherwise empty its caches. */
    private void round(List<DamageCase> cases, Node victim) {
        List<Trial> stopped = each(trials(cases, When.STOPPED, victim), Trial::prepare);
        List<Trial> damaged = stopped.isEmpty() ? stopped : damageWhileStopped(stopped, victim);
        List<Trial> running = trials(cases, When.RUNNING, victim);
        each(Stream.concat(damaged.stream(), running.stream()).toList(), trial -> {
            if (trial.dealt.when() == When.RUNNING) {
                trial.prepare();
                trial.damage();
            }
            scores.add(trial.dealt, trial.run());
        });
        cluster.deleteMisplaced();
    }

    private List<Trial> damageWhileStopped(List<Trial> trials, Node victim) {
        List<Node> nodes = List.of(victim, single.nodes.get(0));
        nodes.forEach(Node::stop);
        List<Trial> damaged = each(trials, Trial::damage);
        nodes.forEach(Node::launch);
        nodes.forEach(Node::awaitStarted);
        cluster.awaitHealthy();
        single.awaitHealthy();
        return damaged;
    }

    private List<Trial> trials(List<DamageCase> cases, When when, Node victim) {
        return cases.stream()
                .filter(dealt -> dealt.when() == when)
                .map(dealt -> dealt.copies() == Copies.SINGLE_NODE
                        ? new Trial(dealt, single, single.nodes.get(0), histories)
                        : new Trial(dealt, cluster, victim, histories))
                .toList();
    }

    /** Takes every trial through the step, and gives those that have not failed. */
    private List<Trial> each(List<Trial> trials, Consumer<Trial> step) {
        return trials.stream().map(trial -> threads.submit(() -> take(trial, step))).toList().stream()
                .flatMap(outcome -> Unchecked.get(outcome::get).stream())
                .toList();
    }

    private Optional<Trial> take(Trial trial, Consumer<Trial> step) {
        try {
            step.accept(trial);
            return Optional.of(trial);
        } catch (RuntimeException | AssertionError failure) {
            scores.fail(trial.dealt, describe(failure) + trial.story());
            return Optional.empty();
        }
    }

    /** Any other failure may be the test's own, so it says where it happened. */
    private static String describe(Throwable failure) {
        return failure instanceof BrokenRule || failure instanceof Declined
                ? failure.getMessage()
                : failure + " at " + Stream.of(failure.getStackTrace()).limit(6).toList();
    }
}
