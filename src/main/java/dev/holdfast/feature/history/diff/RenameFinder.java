package dev.holdfast.feature.history.diff;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Pairs deleted files with added ones, in Git's three rounds. A pair that is not found within the limits stays a deletion and an
 * addition. JGit's detector gives one deleted file to several added ones, as copies, and lets the names count toward the similarity.
 *
 * <ol>
 *   <li>Files with the same content.
 *   <li>Files that are the only ones of their name on each side, if they are 75% alike.
 *   <li>Any files that are 50% alike, the most alike first.
 * </ol>
 */
final class RenameFinder {
    private static final int ALIKE_WITH_SAME_NAME = Fingerprint.SAME * 3 / 4;
    private static final int ALIKE = Fingerprint.SAME / 2;

    /** The last round measures every deleted file against every added one, so as in Git it is skipped if there are more pairs. */
    private static final int MAX_PAIRS = 1_000_000;

    /** An added file is paired only with one of the deleted files that are most like it. */
    private static final int BEST_CANDIDATES = 4;

    /** An added file prefers an identical deleted file of the same name. Only this many are searched for that name. */
    private static final int MAX_IDENTICAL = 100;

    private static final Comparator<Match> BEST_FIRST = Comparator.comparingInt(Match::similarity)
            .thenComparing(Match::sameName)
            .reversed();

    private final Set<FileVersion> deleted = new LinkedHashSet<>();
    private final Set<FileVersion> added = new LinkedHashSet<>();
    private final List<FileChange> changes = new ArrayList<>();
    private final SimilarityMeter similarities;

    private record Match(FileVersion from, FileVersion to, int similarity) {
        boolean sameName() {
            return from.baseName().equals(to.baseName());
        }
    }

    private record Content(ObjectId id, int type) {}

    private RenameFinder(SimilarityMeter similarities) {
        this.similarities = similarities;
    }

    /** Returns the changes, sorted by path, with a rename in place of each pair of a deletion and an addition. */
    static List<FileChange> find(ReadContext read, List<FileChange> changes) throws IOException {
        try (SimilarityMeter similarities = new SimilarityMeter(read)) {
            return find(similarities, changes);
        }
    }

    static List<FileChange> find(SimilarityMeter similarities, List<FileChange> changes) throws IOException {
        RenameFinder finder = new RenameFinder(similarities);
        byPath(changes).forEach(finder::classify);
        finder.pairIdentical();
        finder.pairByName();
        finder.pairMostAlike();
        finder.deleted.forEach(file -> finder.changes.add(new FileChange(file, FileVersion.ABSENT)));
        finder.added.forEach(file -> finder.changes.add(new FileChange(FileVersion.ABSENT, file)));
        return byPath(finder.changes);
    }

    private void classify(FileChange change) {
        if (!change.after().exists()) {
            deleted.add(change.before());
        } else if (!change.before().exists()) {
            added.add(change.after());
        } else {
            changes.add(change);
        }
    }

    private void pairIdentical() {
        Function<FileVersion, Content> content = file -> new Content(file.id(), file.type());
        Map<Content, Deque<FileVersion>> byContent =
                deleted.stream().collect(groupingBy(content, toCollection(ArrayDeque::new)));
        for (FileVersion to : List.copyOf(added)) {
            Deque<FileVersion> identical = byContent.get(content.apply(to));
            if (identical != null && !identical.isEmpty()) {
                FileVersion from = identical.stream()
                        .limit(MAX_IDENTICAL)
                        .filter(file -> file.baseName().equals(to.baseName()))
                        .findFirst()
                        .orElse(identical.getFirst());
                identical.remove(from);
                pair(new Match(from, to, Fingerprint.SAME));
            }
        }
    }

    private void pairByName() throws IOException {
        Map<String, List<FileVersion>> deletedByName = byName(deleted);
        for (Map.Entry<String, List<FileVersion>> named : byName(added).entrySet()) {
            List<FileVersion> sources = deletedByName.getOrDefault(named.getKey(), List.of());
            if (sources.size() == 1 && named.getValue().size() == 1) {
                Match match = measure(sources.get(0), named.getValue().get(0));
                if (match.similarity() >= ALIKE_WITH_SAME_NAME) {
                    pair(match);
                }
            }
        }
    }

    private void pairMostAlike() throws IOException {
        if ((long) deleted.size() * added.size() > MAX_PAIRS) {
            return;
        }
        List<Match> matches = new ArrayList<>();
        for (FileVersion to : added) {
            List<Match> candidates = new ArrayList<>();
            for (FileVersion from : deleted) {
                Match match = measure(from, to);
                if (match.similarity() >= ALIKE) {
                    candidates.add(match);
                }
            }
            candidates.stream().sorted(BEST_FIRST).limit(BEST_CANDIDATES).forEach(matches::add);
        }
        matches.sort(BEST_FIRST);
        for (Match match : matches) {
            if (deleted.contains(match.from()) && added.contains(match.to())) {
                pair(match);
            }
        }
    }

    private Match measure(FileVersion from, FileVersion to) throws IOException {
        return new Match(from, to, similarities.between(from, to));
    }

    private void pair(Match match) {
        deleted.remove(match.from());
        added.remove(match.to());
        changes.add(new FileChange(match.from(), match.to(), match.similarity() * 100 / Fingerprint.SAME));
    }

    private static Map<String, List<FileVersion>> byName(Set<FileVersion> files) {
        return files.stream().collect(groupingBy(FileVersion::baseName, LinkedHashMap::new, toList()));
    }

    private static List<FileChange> byPath(List<FileChange> changes) {
        return changes.stream().sorted(Comparator.comparing(FileChange::path)).toList();
    }
}
