package dev.holdfast.browse;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.api.errors.CanceledException;
import org.eclipse.jgit.diff.DiffConfig;
import org.eclipse.jgit.diff.DiffEntry;
import org.eclipse.jgit.diff.RenameDetector;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.EmptyProgressMonitor;
import org.eclipse.jgit.lib.ObjectReader;

/** Pairs deleted files with added ones. A pair that is not found within the limits stays a deletion and an addition. */
final class Renames {
    private static final Duration TIME = Duration.ofSeconds(3);

    /** Likeness is measured for every deleted file against every added one. */
    private static final int MAX_CANDIDATES = 400;

    private static final int EXACT_ONLY = -1;

    /** So it is among files with one content, where JGit sets no limit. */
    private static final int MAX_IDENTICAL = 100;

    private Renames() {}

    /** In the order of their paths. */
    static List<DiffEntry> find(ObjectReader reader, List<DiffEntry> changes) throws IOException {
        Map<AbbreviatedObjectId, Long> copies =
                changes.stream().collect(Collectors.groupingBy(Renames::content, Collectors.counting()));
        Map<Boolean, List<DiffEntry>> candidates = changes.stream()
                .collect(Collectors.partitioningBy(change -> change.getChangeType() != DiffEntry.ChangeType.MODIFY
                        && copies.getOrDefault(content(change), 0L) <= MAX_IDENTICAL));
        return Stream.concat(
                        requireNonNull(candidates.get(false)).stream(),
                        detect(reader, requireNonNull(candidates.get(true)), MAX_CANDIDATES).stream())
                .sorted(Comparator.comparing(DiffEntry::getNewPath))
                .toList();
    }

    private static List<DiffEntry> detect(ObjectReader reader, List<DiffEntry> candidates, int limit)
            throws IOException {
        RenameDetector detector = new RenameDetector(reader, new Config().get(DiffConfig.KEY));
        detector.setRenameLimit(limit);
        detector.setRenameScore(50);
        detector.setBigFileThreshold(Patch.MAX_FILE_BYTES);
        detector.addAll(candidates);
        long deadline = System.nanoTime() + TIME.toNanos();
        try {
            return detector.compute(reader, new EmptyProgressMonitor() {
                @Override
                public boolean isCancelled() {
                    return limit != EXACT_ONLY && System.nanoTime() - deadline > 0;
                }
            });
        } catch (CanceledException outOfTime) {
            // The detector marks the deletions that it has paired, so the second try gets fresh ones.
            return detect(reader, candidates.stream().map(ChangedFiles::copy).toList(), EXACT_ONLY);
        }
    }

    private static AbbreviatedObjectId content(DiffEntry change) {
        return change.getChangeType() == DiffEntry.ChangeType.DELETE ? change.getOldId() : change.getNewId();
    }
}
