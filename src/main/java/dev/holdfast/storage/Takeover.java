package dev.holdfast.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.util.FS;

/**
 * Makes a replica of a bare repository, where it lies. Every method blocks, and nobody else may use the directory meanwhile.
 *
 * <ol>
 *   <li>Read everything, and refuse what cannot be adopted.
 *   <li>Write one pack, elsewhere, of the whole objects that are loose, borrowed, or share a pack with incomplete ones.
 *   <li>Only now change the directory: install that pack, and set aside all that is not a closed store of packs.
 *   <li>Write the refs and the config anew.
 * </ol>
 *
 * After a crash at any point it is a repository with the same history, which can be adopted again.
 */
public final class Takeover {
    private static final int MAX_LISTED = 100;

    private final BareRepository repository;
    private final FoundRefs refs;
    private final FoundObjects files;
    private final ObjectReader reader;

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

    /** The refs that the directory now has. */
    public record Taken(FoundRefs refs, AdoptionReport report) {}

    private Takeover(BareRepository repository, FoundRefs refs, FoundObjects files, ObjectReader reader) {
        this.repository = repository;
        this.refs = refs;
        this.files = files;
        this.reader = reader;
    }

    /** The caller stamps the directory afterwards. */
    public static Taken run(Path directory, RepositoryId id, Disk disk) throws IOException {
        BareRepository repository = BareRepository.examine(directory);
        disk.requireRoom();
        if (Stamp.read(directory).isPresent()) {
            // It was a replica before, and may have been left in the middle of pruning.
            new PackFiles(directory).putBack();
        }
        FoundRefs refs = FoundRefs.read(repository);
        Path objects = directory.resolve("objects");
        FoundObjects files = FoundObjects.read(objects);
        try (ObjectDirectory withAlternates =
                        new ObjectDirectory(new Config(), objects.toFile(), null, FS.DETECTED, null);
                ObjectReader reader = withAlternates.newReader();
                Scratch work = disk.scratch()) {
            return new Takeover(repository, refs, files, reader).run(work, new SetAside(directory, id));
        }
    }

    private Taken run(Scratch work, SetAside aside) throws IOException {
        Links reachable = reachable();
        Set<ObjectId> unreachable = new HashSet<>();
        files.forEach(object -> {
            if (!reachable.contains(object)) {
                unreachable.add(object);
            }
        });
        Set<ObjectId> incomplete = IncompleteObjects.among(unreachable, reader, reachable);
        unreachable.removeAll(incomplete);
        Links waiting = Links.closure(reader, unreachable, reachable);
        refs.pinMisnamed(object -> (reachable.contains(object) || waiting.contains(object)) && isCommit(object));
        Optional<Path> pack = packTheRest(
                List.of(reachable, waiting), files.packsWithout(incomplete).values(), work);

        Path directory = repository.directory();
        DurableFiles.createDirectories(directory.resolve("objects/pack"));
        if (pack.isPresent()) {
            new PackFiles(directory).install(pack.get());
        }
        RefRewrite.run(repository, refs, reader, aside);
        files.clear(incomplete, aside);
        configure(aside);
        return new Taken(
                refs,
                new AdoptionReport(
                        refs.ordinary().size(),
                        refs.kept().size(),
                        unreachable.size(),
                        incomplete.size(),
                        aside.place(),
                        aside.contents().stream().sorted().limit(MAX_LISTED).toList(),
                        refs.remarks().stream().limit(MAX_LISTED).toList()));
    }

    private Links reachable() throws IOException {
        Links reachable = new Links();
        for (Map.Entry<String, ObjectId> ref : refs.ordinary().entrySet()) {
            walk(ref.getKey(), ref.getValue(), ref.getKey().startsWith(Constants.R_HEADS), reachable);
        }
        for (Map.Entry<String, ObjectId> ref : refs.misnamed().entrySet()) {
            walk(ref.getKey(), ref.getValue(), true, reachable);
        }
        for (ObjectId commit : refs.kept()) {
            walk(RefName.KEEP_AROUND + commit.name(), commit, true, reachable);
        }
        return reachable;
    }

    private void walk(String name, ObjectId tip, boolean mustBeCommit, Links reachable) {
        try {
            Links.extend(reachable, reader, List.of(tip), id -> false);
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw FoundRefs.unstorable(name, "has incomplete history (" + e.getMessage() + ")");
        }
        if (mustBeCommit && !reachable.has(tip, Constants.OBJ_COMMIT)) {
            throw FoundRefs.unstorable(name, "does not point at a commit");
        }
    }

    private boolean isCommit(ObjectId object) {
        try {
            return reader.open(object).getType() == Constants.OBJ_COMMIT;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Optional<Path> packTheRest(List<Links> needed, Collection<PackIndex> staying, Scratch work)
            throws IOException {
        try (RevWalk walk = new RevWalk(reader);
                PackWriter writer = PackingReader.writer(JGitSetup.packing(), reader)) {
            for (Links objects : needed) {
                for (Links.Link object : objects) {
                    if (staying.stream().noneMatch(index -> index.hasObject(object))) {
                        writer.addObject(walk.lookupAny(object, object.type()));
                    }
                }
            }
            Files.createDirectory(work.directory().resolve("pack"));
            return writer.getObjectCount() == 0 ? Optional.empty() : Optional.of(PackFiles.write(writer, work));
        } catch (CorruptObjectException | MissingObjectException e) {
            throw BareRepository.refused(
                    "has an object that cannot be read (" + e.getMessage() + "). Check it with git fsck");
        }
    }

    /** Its own config could hide refs or name files elsewhere, and its hooks would never run. */
    private void configure(SetAside aside) throws IOException {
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
        FirstSeen.write(directory, Map.of());
    }
}
