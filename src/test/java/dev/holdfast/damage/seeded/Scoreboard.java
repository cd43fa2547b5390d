package dev.holdfast.damage.seeded;

import dev.holdfast.harness.ReplicaFile;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How the cases of a run ended. Thread-safe. */
public final class Scoreboard {
    private final Map<ReplicaFile, Map<Ending, Integer>> counts = new EnumMap<>(ReplicaFile.class);
    private final Map<Integer, String> failures = new TreeMap<>();
    private final long start = System.nanoTime();
    private final long seed;
    private int cases;

    enum Ending {
        /** No request failed, but for being told to come back later. */
        HEALED_UNNOTICED,
        HEALED_AFTER_FAILURE,
        /** The operations left some damage unmet. */
        HEALED_BY_VERIFICATION,
        /** The only copy of a pack was damaged, and nothing retained was lost. */
        SALVAGED,
        LOST_UNTIL_PUT_BACK,
        FAILED
    }

    Scoreboard(long seed) {
        this.seed = seed;
    }

    synchronized void add(DamageCase dealt, Ending ending) {
        cases++;
        counts.computeIfAbsent(dealt.kind(), kind -> new EnumMap<>(Ending.class))
                .merge(ending, 1, Integer::sum);
    }

    synchronized void fail(DamageCase dealt, String why) {
        add(dealt, Ending.FAILED);
        failures.put(dealt.number(), "Seed " + seed + ", " + dealt + "\n  " + why);
    }

    public synchronized List<String> failures() {
        return List.copyOf(failures.values());
    }

    synchronized String progress() {
        double seconds = (System.nanoTime() - start) / 1e9;
        return "Seed %d: %d cases in %.0f s, %.2f s each, %d failed"
                .formatted(seed, cases, seconds, seconds / cases, failures.size());
    }

    @Override
    public synchronized String toString() {
        StringBuilder text = new StringBuilder(progress());
        counts.forEach((kind, endings) -> text.append("\n  %-16s %s".formatted(kind, endings)));
        return text.toString();
    }
}
