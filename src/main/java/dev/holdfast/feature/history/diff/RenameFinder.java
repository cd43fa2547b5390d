package dev.holdfast.feature.history.diff;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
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
 *
 * <p>A diff runs all three with {@link #find}. A merge cares about only some of the deleted files, so it runs the rounds itself. Between
 * equally good pairs, the order of the files decides.
 */
public final class RenameFinder {
    private static final int ALIKE_WITH_SAME_NAME = Fingerprint.SAME * 3 / 4;
    private static final int ALIKE = Fingerprint.SAME / 2;

    /** Git's limit on the last round in a diff. */
    private static final int MAX_PAIRS_IN_DIFF = 1_000_000;

    /** An added file is paired only with one of the deleted files that are most like it. */
    private static final int BEST_CANDIDATES = 4;

    /** An added file prefers an identical deleted file of the same name. Only this many are searched for that name. */
    private static final int MAX_IDENTICAL = 100;

    private static final Comparator<Rename> BEST_FIRST = Comparator.comparingInt(Rename::similarity)
            .thenComparing(Rename::keepsName)
            .reversed();

    private final Set<FileVersion> deleted;
    private final Set<FileVersion> added;
    private final List<Rename> renames = new ArrayList<>();
    private final SimilarityMeter similarities;

    /** The similarity is out of {@link Fingerprint#SAME}. */
    public record Rename(FileVersion from, FileVersion to, int similarity) {
        private boolean keepsName() {
            return from.baseName().equals(to.baseName());
        }
    }

    private record Content(ObjectId id, int type) {}

    public RenameFinder(SimilarityMeter similarities, List<FileVersion> deleted, List<FileVersion> added) {
        this.similarities = similarities;
        this.deleted = new LinkedHashSet<>(deleted);
        this.added = new LinkedHashSet<>(added);
    }

    /** Returns the changes, sorted by path, with a rename in place of each pair of a deletion and an addition. */
    static List<FileChange> find(ReadContext read, List<FileChange> changes) throws IOException {
        try (SimilarityMeter similarities = new SimilarityMeter(read)) {
            return find(similarities, changes);
        }
    }

    static List<FileChange> find(SimilarityMeter similarities, List<FileChange> changes) throws IOException {
        RenameFinder finder = new RenameFinder(similarities, List.of(), List.of());
        List<FileChange> found = new ArrayList<>();
        for (FileChange change : byPath(changes)) {
            if (!change.after().exists()) {
                finder.deleted.add(change.before());
            } else if (!change.before().exists()) {
                finder.added.add(change.after());
            } else {
                found.add(change);
            }
        }
        finder.pairIdentical();
        finder.pairByName(file -> true, file -> Optional.empty());
        finder.pairMostAlike(file -> true, MAX_PAIRS_IN_DIFF);
        for (Rename rename : finder.renames) {
            found.add(new FileChange(rename.from(), rename.to(), rename.similarity() * 100 / Fingerprint.SAME));
        }
        finder.deleted.forEach(file -> found.add(new FileChange(file, FileVersion.ABSENT)));
        finder.added.forEach(file -> found.add(new FileChange(FileVersion.ABSENT, file)));
        return byPath(found);
    }

    /** The pairs so far, in the order in which they were found. */
    public List<Rename> renames() {
        return List.copyOf(renames);
    }

    /** The deleted files that have no partner so far. */
    public List<FileVersion> unpaired() {
        return List.copyOf(deleted);
    }

    public void pairIdentical() {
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
                pair(new Rename(from, to, Fingerprint.SAME));
            }
        }
    }

    /** Pairs the {@code wanted} deleted files. Where several files share a name, only the one at the {@code likelyPath} is tried. */
    public void pairByName(Predicate<FileVersion> wanted, Function<FileVersion, Optional<String>> likelyPath)
            throws IOException {
        Map<String, List<FileVersion>> deletedByName = deleted.stream().collect(groupingBy(FileVersion::baseName));
        Map<String, List<FileVersion>> addedByName = added.stream().collect(groupingBy(FileVersion::baseName));
        Map<String, FileVersion> addedByPath =
                added.stream().collect(toMap(FileVersion::path, file -> file, (first, repeated) -> first));
        for (FileVersion from : deleted.stream().filter(wanted).toList()) {
            List<FileVersion> namesakes = addedByName.getOrDefault(from.baseName(), List.of());
            boolean unique = namesakes.size() == 1
                    && deletedByName.getOrDefault(from.baseName(), List.of()).size() == 1;
            Optional<FileVersion> to = unique
                    ? Optional.of(namesakes.get(0))
                    : likelyPath.apply(from).map(addedByPath::get);
            if (to.isPresent() && added.contains(to.get())) {
                Rename candidate = new Rename(from, to.get(), similarities.between(from, to.get()));
                if (candidate.similarity() >= ALIKE_WITH_SAME_NAME) {
                    pair(candidate);
                }
            }
        }
    }

    /** Measures every {@code wanted} deleted file against every added one. Does nothing and returns false if those are too many pairs. */
    public boolean pairMostAlike(Predicate<FileVersion> wanted, long maxPairs) throws IOException {
        List<FileVersion> sources = deleted.stream().filter(wanted).toList();
        if ((long) sources.size() * added.size() > maxPairs) {
            return false;
        }
        List<Rename> candidates = new ArrayList<>();
        for (FileVersion to : added) {
            similarities.checkLimit();
            for (Rename candidate : bestCandidates(sources, to)) {
                if (candidate.similarity() >= ALIKE) {
                    candidates.add(candidate);
                }
            }
        }
        candidates.sort(BEST_FIRST);
        for (Rename candidate : candidates) {
            if (deleted.contains(candidate.from()) && added.contains(candidate.to())) {
                pair(candidate);
            }
        }
        return true;
    }

    /** A better candidate takes the very place of the worst, as in Git, because the places later decide between equals. */
    private List<Rename> bestCandidates(List<FileVersion> sources, FileVersion to) throws IOException {
        List<Rename> best = new ArrayList<>(BEST_CANDIDATES);
        int worst = 0;
        for (FileVersion from : sources) {
            Rename candidate = new Rename(from, to, similarities.between(from, to));
            if (best.size() < BEST_CANDIDATES) {
                best.add(candidate);
            } else if (BEST_FIRST.compare(candidate, best.get(worst)) < 0) {
                best.set(worst, candidate);
            } else {
                continue;
            }
            worst = best.indexOf(Collections.max(best, BEST_FIRST));
        }
        return best;
    }

    private void pair(Rename rename) {
        deleted.remove(rename.from());
        added.remove(rename.to());
        renames.add(rename);
    }

    private static List<FileChange> byPath(List<FileChange> changes) {
        return changes.stream().sorted(Comparator.comparing(FileChange::path)).toList();
    }
}
