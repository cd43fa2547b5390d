package dev.holdfast.disk.receive;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.LinkCollector;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackLimits;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.Uncheck;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * The check of a pushed pack for what {@code git fsck} refuses as a danger to a checkout. Not thread-safe.
 *
 * <ol>
 *   <li>While the pack is parsed, collect each {@link SuspectEntry} of its trees.
 *   <li>Once the pack is indexed, judge each suspect. Its file may be anywhere in the pack, or may have been pushed earlier.
 *   <li>Excuse a danger that the push only inherits from stored history. The repository already serves that entry, and refusing it would
 *       block every push on top of that history.
 * </ol>
 *
 * Restore, adoption and copies between replicas skip this check, since they bring history that was accepted before.
 */
final class DangerCheck {
    private static final int MAX_NAME_BYTES = 4096;

    /** Bounds the memory for suspects. Only unusual spellings need a limit, since a tree has each usual name at most once. */
    private static final int MAX_UNUSUAL_NAMES = 1000;

    /** The search for an inherited danger gives up after this many stored trees. */
    private static final int MAX_SEARCHED_TREES = 100_000;

    private static final int MAX_QUOTED_CHARS = 100;

    private final ObjectStore store;
    private final PackLimits limits;

    /** Each suspect, with a tree that has it. That is a new tree if there is one, whichever order the trees were met in. */
    private final Map<SuspectEntry, AnyObjectId> suspects = new LinkedHashMap<>();

    private int unusualNames;

    DangerCheck(ObjectStore store, PackLimits limits) {
        this.store = store;
        this.limits = limits;
    }

    /** The check for each object that a client brings: it must be well-formed, and its suspects are collected here. */
    LinkCollector collector(TypedObjectSet links) {
        return new LinkCollector(links, ObjectForms::wellFormed, this::collectSuspects);
    }

    /** Takes entries of a tree whose form has been checked. Past a limit, fails with {@link IllegalArgumentException}, as the pack's parser does. */
    private void collectSuspects(AnyObjectId tree, byte[] raw) {
        CanonicalTreeParser entries = new CanonicalTreeParser();
        for (entries.reset(raw); !entries.eof(); entries.next(1)) {
            if (entries.getNameLength() > MAX_NAME_BYTES) {
                throw new IllegalArgumentException(
                        "the tree " + tree.name() + " has a name of over " + MAX_NAME_BYTES + " bytes (largePathname)");
            }
            for (SuspectEntry suspect : SuspectEntry.of(entries)) {
                AnyObjectId earlier = suspects.putIfAbsent(suspect, tree);
                if (earlier != null && Uncheck.get(() -> store.packs().holds(earlier))) {
                    suspects.put(suspect, tree);
                }
                if (earlier == null && !suspect.hasUsualName() && ++unusualNames > MAX_UNUSUAL_NAMES) {
                    throw new IllegalArgumentException("it has over " + MAX_UNUSUAL_NAMES
                            + " entries that are other spellings of .git, .gitmodules or .gitattributes");
                }
            }
        }
    }

    /**
     * Returns the reason to refuse the pack, if there is one.
     *
     * @param pack a sealed and indexed pack
     * @param external the stored objects that the pack refers to
     */
    Optional<String> find(Path pack, List<TypedObjectSet.Link> external) throws IOException {
        if (suspects.isEmpty()) {
            return Optional.empty();
        }
        try (ObjectReader stored = store.unmeteredReader()) {
            Set<SuspectEntry> inPack = new HashSet<>();
            for (SuspectEntry suspect : suspects.keySet()) {
                if (suspect.isJudgedByContent() && !stored.has(suspect.id())) {
                    inPack.add(suspect);
                }
            }
            Optional<String> danger = firstReadable(stored, external, inPack);
            return danger.isPresent() ? danger : firstInPack(pack, inPack);
        }
    }

    /** As {@link #find}, for trees that are in no pack. The reader has them, and all that they refer to. */
    Optional<String> findAmongDrafts(ObjectReader reader, List<TypedObjectSet.Link> external) throws IOException {
        return firstReadable(reader, external, Set.of());
    }

    /** Judges all suspects but those whose content the reader lacks. */
    private Optional<String> firstReadable(
            ObjectReader reader, List<TypedObjectSet.Link> external, Set<SuspectEntry> unreadable) throws IOException {
        Map<SuspectEntry, String> dangers = new LinkedHashMap<>();
        for (Map.Entry<SuspectEntry, AnyObjectId> noted : suspects.entrySet()) {
            if (!unreadable.contains(noted.getKey()) && !store.packs().holds(noted.getValue())) {
                noted.getKey().danger(reader, limits).ifPresent(danger -> dangers.put(noted.getKey(), danger));
            }
        }
        removeInherited(dangers.keySet(), reader, external);
        return dangers.entrySet().stream().findFirst().map(first -> explain(first.getKey(), first.getValue()));
    }

    /** Removes the entries that the stored commits below the push already have. Their trees are searched from the top down. */
    private static void removeInherited(
            Set<SuspectEntry> dangerous, ObjectReader stored, List<TypedObjectSet.Link> external) throws IOException {
        Set<ObjectId> seen = new HashSet<>();
        Deque<ObjectId> trees = new ArrayDeque<>();
        for (TypedObjectSet.Link link : external) {
            if (!dangerous.isEmpty() && link.type() == Constants.OBJ_COMMIT) {
                trees.add(RevCommit.parse(read(stored, link)).getTree());
            }
        }
        CanonicalTreeParser entries = new CanonicalTreeParser();
        while (!dangerous.isEmpty() && !trees.isEmpty()) {
            for (entries.reset(read(stored, trees.remove())); !entries.eof(); entries.next(1)) {
                SuspectEntry.of(entries).forEach(dangerous::remove);
                if (FileMode.TREE.equals(entries.getEntryRawMode())
                        && seen.size() < MAX_SEARCHED_TREES
                        && seen.add(entries.getEntryObjectId())) {
                    trees.add(entries.getEntryObjectId());
                }
            }
        }
    }

    /** Judges suspects whose content is in the pack. JGit reads packs only in an object directory, so the pack briefly moves to one. */
    private Optional<String> firstInPack(Path pack, Set<SuspectEntry> files) throws IOException {
        if (files.isEmpty()) {
            return Optional.empty();
        }
        try (ScratchDirectory work = store.packs().files().scratch()) {
            Path moved = work.directory().resolve("pack").resolve(pack.getFileName());
            PackFiles.rename(pack, moved);
            try (ObjectDirectory objects = JGitSetup.objectDirectory(work.directory());
                    ObjectReader reader = new HashingReader(objects)) {
                for (SuspectEntry file : files) {
                    Optional<String> danger = file.danger(reader, limits);
                    if (danger.isPresent()) {
                        return Optional.of(explain(file, danger.get()));
                    }
                }
            }
            PackFiles.rename(moved, pack);
        }
        return Optional.empty();
    }

    private String explain(SuspectEntry entry, String danger) {
        String name = entry.name().substring(0, Math.min(entry.name().length(), MAX_QUOTED_CHARS));
        return "'" + name + "' in the tree "
                + requireNonNull(suspects.get(entry)).name() + " " + danger
                + ", which is a danger to whoever checks it out. Rewrite the commits that have it.";
    }

    private static byte[] read(ObjectReader reader, AnyObjectId id) throws IOException {
        return reader.open(id).getCachedBytes(Integer.MAX_VALUE);
    }
}
