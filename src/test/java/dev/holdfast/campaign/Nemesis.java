package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.campaign.Fault.Length;
import dev.holdfast.campaign.Strikes.Struck;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Draws faults from a seeded deck, lets them last, and ends them. Up to two brief ones may come on top of another. */
final class Nemesis {
    /** Past a lease's term, and past the silence after which a node's peers take over. */
    static final Duration LONG = Duration.ofMillis(5500);

    /** How seldom a brief fault lasts {@link #LONG}. */
    private static final int LASTS_ONE_IN = 25;

    /** So many writes are acknowledged after each fault, so that the next has some to catch. */
    private static final int WRITES_BETWEEN = 15;

    private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
    private final Map<Fault, Integer> missed = new EnumMap<>(Fault.class);
    private final Deque<Fault> deck = new ArrayDeque<>();
    private final List<Fault> cards;
    private final Strikes strikes;
    private final Rig rig;
    private final Random random;
    private final History history;
    private final PrintStream log;
    private final int writesPerFault;
    private int faults;

    /** Each of the cards is drawn once before any is drawn again. No fault begins before the earlier ones have had their writes. */
    Nemesis(Rig rig, List<Fault> cards, int writesPerFault, Random random, History history, PrintStream log) {
        this.rig = rig;
        this.cards = cards;
        this.writesPerFault = writesPerFault;
        this.random = random;
        this.history = history;
        this.log = log;
        this.strikes = new Strikes(rig, random, history);
    }

    int faults() {
        return faults;
    }

    String summary() {
        Map<Fault.Place, Integer> places = new EnumMap<>(Fault.Place.class);
        counts.forEach((fault, count) -> places.merge(fault.place, count, Integer::sum));
        int others = faults - places.getOrDefault(Fault.Place.NETWORK, 0);
        return "%,d faults %s%n%,d of them, or %.1f%%, are not network faults %s%nnot counted, since no node took their step: %s"
                .formatted(faults, counts, others, 100.0 * others / Math.max(1, faults), places, missed);
    }

    void strike() {
        Fault first = draw();
        Optional<Struck> struck = begin(first, rig.cluster.nodes());
        if (struck.isEmpty()) {
            return;
        }
        boolean lasting =
                first.length == Length.LONG || (first.length == Length.BRIEF && random.nextInt(LASTS_ONE_IN) == 0);
        List<Struck> onTop = beginOnTopOf(first, struck.get().node());
        Duration brief = Duration.ofMillis(100 + random.nextInt(400));
        hold(brief);
        onTop.forEach(each -> each.ending().run());
        hold(lasting ? LONG.minus(brief) : Duration.ZERO);
        struck.get().ending().run();
        note("ended");
        assertThat(rig.cluster.nodes()).as("nodes after %s", first).allMatch(Node::isRunning);
        awaitWrites(Math.max(history.acknowledgedWrites() + WRITES_BETWEEN, (long) writesPerFault * faults));
    }

    /** A fault's length is its substance, so this is the one place that waits on the clock. */
    static void hold(Duration length) {
        Unchecked.run(() -> Thread.sleep(length.toMillis()));
    }

    /** They spare the node that the first fault has taken out, where they would do nothing. */
    private List<Struck> beginOnTopOf(Fault first, Node struck) {
        List<Node> targets = new ArrayList<>(rig.cluster.nodes());
        if (first.length != Length.BRIEF || first.place == Fault.Place.NODE) {
            targets.remove(struck);
        }
        List<Fault> inForce = new ArrayList<>(List.of(first));
        List<Struck> onTop = new ArrayList<>();
        while (inForce.size() < 3
                && !deck.isEmpty()
                && inForce.stream().allMatch(fault -> fault.admits(deck.peek()))
                && random.nextInt(4) > 0) {
            inForce.add(deck.peek());
            begin(deck.pop(), targets).ifPresent(onTop::add);
        }
        return onTop;
    }

    /** A fault that waits for a step, and finds no node taking it, is not counted. */
    private Optional<Struck> begin(Fault fault, List<Node> targets) {
        note(fault + " is drawn");
        Optional<Struck> struck = strikes.begin(fault, targets.get(random.nextInt(targets.size())));
        struck.ifPresent(done -> {
            faults++;
            note(fault + " " + done.node().name());
        });
        (struck.isPresent() ? counts : missed).merge(fault, 1, Integer::sum);
        return struck;
    }

    private Fault draw() {
        if (deck.isEmpty()) {
            List<Fault> shuffled = new ArrayList<>(cards);
            Collections.shuffle(shuffled, random);
            deck.addAll(shuffled);
        }
        return deck.pop();
    }

    /** The writes may come slowly, but must not cease. */
    private void awaitWrites(long total) {
        for (long seen = history.acknowledgedWrites(); seen < total; seen = history.acknowledgedWrites()) {
            long next = Math.min(total, seen + WRITES_BETWEEN);
            await("writes to resume")
                    .atMost(Rig.CONVERGENCE)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> history.acknowledgedWrites() >= next);
        }
    }

    private void note(String what) {
        log.printf("%.3f fault %s, after %d writes%n", System.nanoTime() / 1e9, what, history.acknowledgedWrites());
    }
}
