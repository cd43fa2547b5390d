package dev.holdfast.campaign;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;

/** Draws faults from a seeded deck, lets them last, and ends them. A light one may come on top of any other. */
final class Nemesis {
    /** Past a lease's term, and past the silence after which a node's peers take over. */
    static final Duration LONG = Duration.ofMillis(5500);

    private final List<String> log = new ArrayList<>();
    private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
    private final Deque<Fault> deck = new ArrayDeque<>();
    private final List<Fault> cards;
    private final Strikes strikes;
    private final Rig rig;
    private final Random random;
    private final Queue<Call> history;

    /** Each of the cards is drawn once before any is drawn again. */
    Nemesis(Rig rig, List<Fault> cards, Random random, Queue<Call> history) {
        this.rig = rig;
        this.cards = cards;
        this.random = random;
        this.history = history;
        this.strikes = new Strikes(rig, random, history);
    }

    List<String> log() {
        return log;
    }

    Map<Fault, Integer> counts() {
        return counts;
    }

    void strike() {
        Fault first = draw();
        Runnable ending = begin(first);
        List<Runnable> endings = new ArrayList<>();
        while (!first.destroys()
                && endings.size() < 2
                && !deck.isEmpty()
                && deck.peek().weight == Fault.Weight.LIGHT
                && random.nextInt(3) > 0) {
            endings.add(begin(draw()));
        }
        boolean lasting =
                first.weight == Fault.Weight.LONG || (first.weight == Fault.Weight.LIGHT && random.nextInt(20) == 0);
        hold(lasting ? LONG : Duration.ofMillis(100 + random.nextInt(400)));
        endings.forEach(Runnable::run);
        ending.run();
        awaitWrites();
    }

    /** A fault's length is its substance, so this is the one place that waits on the clock. */
    static void hold(Duration length) {
        await().pollDelay(length).atMost(length.plusMinutes(1)).until(() -> true);
    }

    /** A fault that waits for a step, and finds no node taking it, is not counted. */
    private Runnable begin(Fault fault) {
        Node node = rig.cluster.node(random.nextInt(3));
        Optional<Strikes.Struck> struck = strikes.begin(fault, node);
        struck.ifPresent(done -> {
            log.add("%.3f %s %s"
                    .formatted(System.nanoTime() / 1e9, fault, done.node().name()));
            counts.merge(fault, 1, Integer::sum);
        });
        return struck.map(Strikes.Struck::ending).orElse(() -> {});
    }

    private Fault draw() {
        if (deck.isEmpty()) {
            List<Fault> shuffled = new ArrayList<>(cards);
            Collections.shuffle(shuffled, random);
            deck.addAll(shuffled);
        }
        return deck.pop();
    }

    /** Lets writes get going, so that the next fault has some to catch. */
    private void awaitWrites() {
        long now = System.nanoTime();
        await().atMost(Rig.CONVERGENCE)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> history.stream()
                                .takeWhile(call -> call.end() > now)
                                .filter(call -> call.start() > now && call.is(Call.Kind.WRITE, Call.Result.OK))
                                .limit(5)
                                .count()
                        == 5);
    }
}
