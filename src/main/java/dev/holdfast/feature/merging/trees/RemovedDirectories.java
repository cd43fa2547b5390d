package dev.holdfast.feature.merging.trees;

import dev.holdfast.feature.history.diff.FileVersion;
import dev.holdfast.feature.history.diff.RenameFinder.Rename;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The directories that one side removed, and where their files went. No directory is ever renamed as a whole. But Git keeps this account
 * even with directory renames off, and it bears on which files are paired.
 */
final class RemovedDirectories {
    private final Map<String, Interest> removed = new HashMap<>();

    /** For a removed directory, the number of its files that went to each other directory. */
    private final Map<String, Map<String, Integer>> moves = new HashMap<>();

    private final Map<String, String> likelyTargets = new HashMap<>();

    /** Why Git would want to know where a directory went. */
    enum Interest {
        NONE,
        /** The other side added a file to a directory above it. */
        FOR_ANCESTOR,
        /** The other side added a file to it. */
        FOR_ITSELF
    }

    static String parent(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('/')));
    }

    void put(String directory, Interest interest) {
        removed.put(directory, interest);
    }

    /** A rename counts for its directory, and for those above it as long as the names on the way were kept. */
    void count(Rename rename) {
        String from = parent(rename.from().path());
        String to = parent(rename.to().path());
        for (boolean first = true; removed.containsKey(from); first = false) {
            if (first || interest(from) == Interest.FOR_ITSELF) {
                moves.computeIfAbsent(from, absent -> new LinkedHashMap<>()).merge(to, 1, Integer::sum);
            }
            if (interest(from) == Interest.NONE || !name(from).equals(name(to))) {
                return;
            }
            from = parent(from);
            to = parent(to);
        }
    }

    /** Takes each directory to have gone where most of its files went, by the renames counted so far. */
    void guessTargets() {
        moves.forEach((from, counts) -> HashOrder.of(counts.entrySet(), Map.Entry::getKey).stream()
                .reduce((best, next) -> next.getValue() > best.getValue() ? next : best)
                .ifPresent(best -> likelyTargets.put(from, best.getKey())));
    }

    Optional<String> likelyPath(FileVersion file) {
        return Optional.ofNullable(likelyTargets.get(parent(file.path()))).map(to -> to + "/" + name(file.path()));
    }

    /** Loses interest in each directory whose target is certain, wherever these files went. */
    void dismissCertain(List<FileVersion> unpaired) {
        Map<String, Integer> open = new HashMap<>();
        for (FileVersion file : unpaired) {
            for (String above = parent(file.path()); interest(above) != Interest.NONE; above = parent(above)) {
                open.merge(above, 1, Integer::sum);
            }
        }
        moves.forEach((from, counts) -> {
            List<Integer> most =
                    counts.values().stream().sorted(Comparator.reverseOrder()).toList();
            int lead = most.get(0) - (most.size() > 1 ? most.get(1) : 0);
            if (interest(from) == Interest.FOR_ITSELF && lead > open.getOrDefault(from, 0)) {
                removed.put(from, Interest.FOR_ANCESTOR);
            }
        });
    }

    /** Whether this file could still help to tell where a directory of interest went. */
    boolean dependOn(FileVersion file) {
        String above = parent(file.path());
        while (interest(above) == Interest.FOR_ANCESTOR) {
            above = parent(above);
        }
        return interest(above) == Interest.FOR_ITSELF;
    }

    private Interest interest(String directory) {
        return removed.getOrDefault(directory, Interest.NONE);
    }

    private static String name(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
