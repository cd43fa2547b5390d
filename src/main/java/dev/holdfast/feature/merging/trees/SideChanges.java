package dev.holdfast.feature.merging.trees;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.history.diff.FileVersion;
import dev.holdfast.feature.history.diff.RenameFinder;
import dev.holdfast.feature.history.diff.RenameFinder.Rename;
import dev.holdfast.feature.history.diff.SimilarityMeter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The files that one side deleted and added, and the renames among them. Most deleted files need no partner, because the result is the
 * same with or without one. As in Git, a deleted file is relevant only if the other side changed it too, or added a file to a directory
 * that went with it. Without a relevant file no renames are looked for, and only relevant files are compared by content.
 */
final class SideChanges {
    /** Git's default for {@code merge.renameLimit}, squared. Past it, Git too finds only renames that keep the content or the name. */
    private static final long MAX_PAIRS = 7000L * 7000;

    final Side side;
    final RemovedDirectories directories = new RemovedDirectories();

    private final Map<String, MergeEntry> entries = new HashMap<>();
    private final List<FileVersion> deleted = new ArrayList<>();
    private final List<FileVersion> added = new ArrayList<>();
    private final Set<String> relevant = new HashSet<>();
    private boolean overLimit;

    /** A file that the side renamed. */
    record Move(Side side, MergeEntry from, MergeEntry to, boolean isRelevant) {}

    SideChanges(Side side) {
        this.side = side;
    }

    /** Notes the entry if the side deleted or added its file. It is contested if the other side added to a removed directory above it. */
    void note(MergeEntry entry, boolean contested) {
        if (entry.files.has(Side.BASE) && !entry.files.has(side)) {
            addCandidate(deleted, entry, entry.files.base());
            if (contested || entry.prevailing == null) {
                relevant.add(entry.path);
            }
        } else if (!entry.files.has(Side.BASE) && entry.files.has(side)) {
            addCandidate(added, entry, entry.files.of(side));
        }
    }

    boolean needsRenames() {
        return !relevant.isEmpty();
    }

    /** Whether {@link #findRenames} had too many files to compare them all. */
    boolean isOverLimit() {
        return overLimit;
    }

    /** Fails with {@code too_large} if the files are too large to compare, because a rename that is missed could change the result. */
    List<Move> findRenames(ReadContext read) throws IOException {
        if (!needsRenames() || added.isEmpty()) {
            return List.of();
        }
        try (SimilarityMeter similarities = SimilarityMeter.forAnySize(read)) {
            RenameFinder finder = new RenameFinder(similarities, deleted, added);
            finder.pairIdentical();
            List<Rename> identical = finder.renames();
            identical.forEach(directories::count);
            directories.guessTargets();

            finder.pairByName(this::isRelevant, directories::likelyPath);
            finder.renames().stream().skip(identical.size()).forEach(directories::count);
            directories.dismissCertain(
                    finder.unpaired().stream().filter(this::isRelevant).toList());

            overLimit = !finder.pairMostAlike(this::isStillRelevant, MAX_PAIRS);
            if (similarities.isExhausted()) {
                throw TreeMerge.tooLarge("has too much content to compare in looking for renames");
            }
            return finder.renames().stream()
                    .map(found -> new Move(side, entry(found.from()), entry(found.to()), isRelevant(found.from())))
                    .toList();
        }
    }

    /** Empty files are all alike, so a merge pairs none. */
    private void addCandidate(List<FileVersion> candidates, MergeEntry entry, Entry file) {
        ObjectId id = file.id();
        if (!id.equals(Constants.EMPTY_BLOB_ID)) {
            candidates.add(new FileVersion(entry.path, file.mode(), id));
            entries.put(entry.path, entry);
        }
    }

    private boolean isRelevant(FileVersion file) {
        return relevant.contains(file.path());
    }

    private boolean isStillRelevant(FileVersion file) {
        return isRelevant(file) && (entry(file).prevailing == null || directories.dependOn(file));
    }

    private MergeEntry entry(FileVersion file) {
        return Objects.requireNonNull(entries.get(file.path()));
    }
}
