package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The slow tier runs a few brief faults that any machine allows. {@code bin/campaign} runs any number, of every kind. */
@Tag("slow")
class CampaignIT {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int FAULTS = Integer.getInteger("faults", 6);
    private static final boolean SHORT = System.getProperty("faults") == null;
    private static final int FAULTS_PER_ROUND = Integer.getInteger("faultsPerRound", 150);
    private static final int WRITES_PER_FAULT = Integer.getInteger("writesPerFault", SHORT ? 0 : 100);
    private static final int WRITERS = Integer.getInteger("writers", SHORT ? 9 : 18);
    private static final Path LOG = Path.of("target", "campaign.log");

    private final History history = new History();
    private final Random seeds = new Random(SEED);

    @Test
    void noPromiseIsBrokenAndTheClusterConvergesByItself() throws IOException {
        List<Fault> cards = cards();
        assertThat(cards).as("the faults whose whole name matches -Dkinds").isNotEmpty();
        try (PrintStream log = new PrintStream(new BufferedOutputStream(Files.newOutputStream(LOG)), false, UTF_8);
                Rig rig = new Rig(cards, history)) {
            Nemesis nemesis = new Nemesis(rig, cards, WRITES_PER_FAULT, new Random(seeds.nextLong()), history, log);
            long start = System.nanoTime();
            try {
                for (int number = 1; nemesis.faults() < FAULTS; number++) {
                    play(rig, nemesis, number, log);
                    System.out.printf("Round %d kept every promise. So far: %s%n", number, pace(nemesis, start));
                }
            } finally {
                System.out.printf(
                        "Seed %d: %s%n%s%n%s%nAll are in %s.%n",
                        SEED, pace(nemesis, start), nemesis.summary(), history.summary(), LOG);
            }
        }
    }

    private void play(Rig rig, Nemesis nemesis, int number, PrintStream log) {
        int until = Math.min(FAULTS, nemesis.faults() + FAULTS_PER_ROUND);
        int carriedOver = history.calls().size();
        try (Round round = new Round(rig, history, seeds, number, WRITERS)) {
            round.run(() -> {
                while (nemesis.faults() < until) {
                    nemesis.strike();
                }
            });
            assertPromisesKept();
            round.settle();
            round.inspect(assertPromisesKept());
            if (!SHORT) {
                round.clear();
            }
        } catch (RuntimeException | AssertionError failure) {
            // A broken promise says more than the standstill that follows from it.
            assertPromisesKept();
            throw failure;
        } finally {
            history.calls().stream().skip(carriedOver).forEach(log::println);
            log.flush();
        }
        history.nextRound();
    }

    private Checker assertPromisesKept() {
        Checker checker = new Checker(history.calls());
        Map<String, List<Violation>> broken =
                checker.violations().stream().collect(Collectors.groupingBy(Violation::promise));
        if (!broken.isEmpty()) {
            throw new AssertionError("Promises broken with seed %d: %s%n%s"
                    .formatted(
                            SEED,
                            broken.entrySet().stream()
                                    .map(each -> each.getKey() + "="
                                            + each.getValue().size())
                                    .toList(),
                            broken.values().stream()
                                    .flatMap(all -> all.stream().limit(3))
                                    .map(Violation::toString)
                                    .collect(Collectors.joining("\n"))));
        }
        return checker;
    }

    private String pace(Nemesis nemesis, long start) {
        double seconds = (System.nanoTime() - start) / 1e9;
        int faults = Math.max(1, nemesis.faults());
        long writes = history.acknowledgedWrites();
        return "%,d faults and %,d acknowledged writes in %.0f s, or %.2f s and %d writes a fault"
                .formatted(nemesis.faults(), writes, seconds, seconds / faults, writes / faults);
    }

    /** Faults that are chosen by name have one card each. */
    private static List<Fault> cards() {
        String kinds = System.getProperty("kinds");
        Stream<Fault> all = Stream.of(Fault.values());
        if (kinds != null) {
            return all.filter(fault -> fault.name().matches(kinds)).toList();
        }
        return SHORT
                ? all.filter(fault -> fault.length == Fault.Length.BRIEF && fault != Fault.FULL_DISK)
                        .toList()
                : all.flatMap(fault -> Collections.nCopies(fault.cards, fault).stream())
                        .toList();
    }
}
