package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.IncompleteObjects;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.refs.RefDigest;
import dev.holdfast.disk.refs.TagPeeler;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Turns a bare repository into a replica, without moving it. Every method blocks, and nobody else may use the directory meanwhile.
 *
 * <ol>
 *   <li>Read everything, check its hashes and its form, and refuse what cannot be adopted. An unreachable object whose history has gaps is
 *       <i>incomplete</i>, and will be set aside.
 *   <li>If the repository borrows from a pool, link or write, elsewhere, the {@linkplain PoolSlicer packs that the pool's members share}.
 *   <li>Write one pack, elsewhere, of the other complete objects that are loose, are borrowed, or share a pack with incomplete objects.
 *       Hash every object in the new packs and in the packs that stay.
 *   <li>Only now change the directory: install the new packs, rewrite the refs, set aside whatever is not part of a closed store of packs,
 *       and replace the config.
 * </ol>
 *
 * A crash at any point leaves a repository with the same history, which can be adopted again.
 */
public final class DirectoryAdopter {
    private static final int MAX_LISTED = 100;
    private static final long BYTES_PER_REF = 100;

    private final BareRepository repository;
    private final FoundRefs refs;
    private final ObjectReader reader;
    private final PackResources resources;
    private final Alternates lenders;
    private final List<PackSource> relatives;

    /**
     * What adoption found and did. Each list holds its first 100 entries.
     *
     * @param unreachableObjects they stay for the whole grace period
     * @param incompleteObjects unreachable ones without their whole history, which were set aside
     * @param setAsideIn a directory inside the replica
     */
    public record AdoptionReport(
            int refs,
            int pins,
            int unreachableObjects,
            int incompleteObjects,
            String setAsideIn,
            List<String> setAside,
            List<String> remarks) {}

    /** The refs that the directory now has, their {@link RefDigest}, and the report for the operator. */
    public record Result(FoundRefs refs, long digest, AdoptionReport report) {}

    private DirectoryAdopter(
            BareRepository repository,
            FoundRefs refs,
            ObjectReader reader,
            PackResources resources,
            Alternates lenders,
            List<PackSource> relatives) {
        this.repository = repository;
        this.refs = refs;
        this.reader = reader;
        this.resources = resources;
        this.lenders = lenders;
        this.relatives = relatives;
    }

    /** Adopts the directory, which the caller then stamps. {@code trusted} is a former replica's stamp that the refs must match. */
    public static Result run(
            Path directory,
            RepositoryId id,
            Optional<Stamp> trusted,
            Alternates lenders,
            List<PackSource> relatives,
            PackResources resources)
            throws IOException {
        Disk disk = resources.disk();
        BareRepository repository = BareRepository.examine(directory);
        disk.requireRoom();
        if (Stamp.read(directory).isPresent()) {
            // The directory was a replica before, and may have been left in the middle of pruning.
            new PackFiles(directory).putBack();
        }
        FoundRefs refs = new FoundRefs(repository);
        Path objects = directory.resolve("objects");
        FoundObjects files = new FoundObjects(objects);
        try (ObjectDirectory withAlternates = JGitSetup.objectDirectory(objects);
                ObjectReader reader = new FormCheckingReader(withAlternates);
                ScratchDirectory work = disk.scratch()) {
            return new DirectoryAdopter(repository, refs, reader, resources, lenders, relatives)
                    .run(id, files, trusted, work);
        }
    }

    private Result run(RepositoryId id, FoundObjects files, Optional<Stamp> trusted, ScratchDirectory work)
            throws IOException {
        TypedObjectSet reachable = reachable();
        RefRewrite rewrite = new RefRewrite(refs, new TagPeeler(reader));
        long digest = rewrite.digest();
        if (trusted.isPresent() && trusted.get().digest() != digest) {
            throw BareRepository.refused(
                    "is a replica whose refs are damaged, or were changed by hand. Adopt another node's copy, or delete its "
                            + Stamp.FILE + " file to take the refs as they are");
        }
        Set<ObjectId> unreachable = files.except(reachable);
        IncompleteObjects search = new IncompleteObjects(reader, reachable, true);
        Set<ObjectId> incomplete =
                unreachable.stream().filter(search::isIncomplete).collect(Collectors.toSet());
        unreachable.removeAll(incomplete);
        TypedObjectSet waiting = TypedObjectSet.closure(reader, unreachable, reachable);
        refs.pinMisnamed(object -> (reachable.contains(object) || waiting.contains(object)) && isCommit(object));
        PackCheck check = new PackCheck(List.of(reachable, waiting), resources);
        Map<Path, PackIndex> staying = files.packsWithout(incomplete);
        for (Path stays : staying.keySet()) {
            if (!check.passes(stays)) {
                throw FoundObjects.damaged(PackFiles.part(stays, PackFiles.PACK));
            }
        }
        StagedPacks packs = new StagedPacks(id, reader, files, staying, check, work);
        packOtherObjects(packs, reachable, waiting);

        long refCount = (long) refs.ordinary().size() + refs.pinned().size();
        resources.disk().requireRoom(BYTES_PER_REF * refCount);

        Path directory = repository.directory();
        SetAsideDirectory aside = new SetAsideDirectory(directory, id);
        packs.install(directory, aside);
        rewrite.write(repository, aside);
        files.keepOnlyPacks(incomplete, aside);
        packs.installCommitGraph(directory);
        replaceConfig(aside);
        AdoptionReport report = new AdoptionReport(
                refs.ordinary().size(),
                refs.pinned().size(),
                unreachable.size(),
                incomplete.size(),
                aside.relativePath(),
                aside.contents().stream().sorted().limit(MAX_LISTED).toList(),
                refs.remarks().stream().limit(MAX_LISTED).toList());
        return new Result(refs, digest, report);
    }

    private TypedObjectSet reachable() {
        TypedObjectSet reachable = new TypedObjectSet();
        refs.ordinary().forEach((name, tip) -> addHistory(name, tip, name.startsWith(Constants.R_HEADS), reachable));
        refs.misnamed().forEach((name, tip) -> addHistory(name, tip, true, reachable));
        refs.pinned().forEach(commit -> addHistory(RefName.KEEP_AROUND + commit.name(), commit, true, reachable));
        return reachable;
    }

    private void addHistory(String name, ObjectId tip, boolean mustBeCommit, TypedObjectSet reachable) {
        try {
            reachable.extend(reader, List.of(tip), id -> false);
        } catch (CorruptObjectException e) {
            throw FoundRefs.unstorable(
                    name, "reaches an object that is damaged or cannot be parsed (" + e.getMessage() + ")");
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw FoundRefs.unstorable(name, "has incomplete history (" + e.getMessage() + ")");
        }
        if (mustBeCommit && !reachable.has(tip, Constants.OBJ_COMMIT)) {
            throw FoundRefs.unstorable(name, "does not point at a commit");
        }
    }

    private boolean isCommit(ObjectId object) {
        return Uncheck.get(() -> reader.open(object)).getType() == Constants.OBJ_COMMIT;
    }

    private void packOtherObjects(StagedPacks packs, TypedObjectSet reachable, TypedObjectSet waiting)
            throws IOException {
        try {
            new PoolSlicer(reader, refs, reachable, packs).gather(lenders, relatives);
            packs.write(
                    PackKind.INCOMING,
                    Stream.concat(packs.lacking(reachable).stream(), packs.lacking(waiting).stream())
                            .toList());
        } catch (CorruptObjectException | MissingObjectException | IncorrectObjectTypeException e) {
            throw PackCheck.unreadable(e.getMessage());
        }
    }

    /** The old config could hide refs or name files elsewhere, so it is replaced. Hooks would never run, so they are set aside. */
    private void replaceConfig(SetAsideDirectory aside) throws IOException {
        Path directory = repository.directory();
        Config config = new Config();
        config.setInt("core", null, "repositoryformatversion", repository.reftable() ? 1 : 0);
        config.setBoolean("core", null, "bare", true);
        config.setBoolean("core", null, "logallrefupdates", false);
        config.setInt("gc", null, "auto", 0);
        if (repository.reftable()) {
            config.setString("extensions", null, "refStorage", "reftable");
        }
        aside.copy(directory.resolve("config"));
        DurableFiles.replace(
                directory.resolve("config"), out -> out.write(config.toText().getBytes(UTF_8)));
        aside.move(directory.resolve("hooks"));
        aside.move(directory.resolve("custom_hooks"));
        Files.deleteIfExists(directory.resolve(PackList.FILE));
    }
}
