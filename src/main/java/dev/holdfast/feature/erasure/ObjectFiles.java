package dev.holdfast.feature.erasure;

import dev.holdfast.disk.DamagedCopies;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A listing of the files on this disk in which one repository may have one object. It takes in the whole of the repository's directory, the
 * {@link DamagedCopies} beside it, and copies that are being built or removed in the disk's scratch directory. It goes by what
 * the files are, and not by a list of known places, so that no place is forgotten. It only reads, and it blocks.
 */
final class ObjectFiles {
    private static final String WORK = "holdfast-tmp";
    private static final Set<String> REF_DIRECTORIES = Set.of("refs", "reftable", "logs");

    /** The files beside a pack that hold no object. */
    private static final Pattern DERIVED = Pattern.compile(".*\\.(idx|bitmap|graph|rev|keep)|bitmaps|commit-graph");

    private final Disk disk;
    private final @Nullable Set<RepositoryId> visible;
    private final Path loose;
    private final List<ObjectFile> found = new ArrayList<>();

    /** {@code UNFINISHED} is a file that Git or Holdfast was still writing, and that nothing can index. */
    enum Kind {
        PACK,
        LOOSE,
        UNFINISHED
    }

    /** Stands for a file's content. It stays the same when the file is moved, and is the same for all its hard links. */
    record Content(Object fileKey, long size, FileTime modified) {}

    record ObjectFile(Path path, Kind kind, Place place, Content content) {}

    private ObjectFiles(Disk disk, Sha object, @Nullable Set<RepositoryId> visible) {
        this.disk = disk;
        this.visible = visible;
        this.loose = Path.of(object.hex().substring(0, 2), object.hex().substring(2));
    }

    /** The caller holds the replica's lock, so no pack moves past the listing. Directories of invisible repositories are left out. */
    static List<ObjectFile> list(
            Disk disk, RepositoryId id, String replicaPath, Sha object, @Nullable Set<RepositoryId> visible)
            throws IOException {
        ObjectFiles files = new ObjectFiles(disk, object, visible);
        files.addReplica(id, disk.directory(replicaPath));
        files.addScratch(id);
        return files.found;
    }

    private void addReplica(RepositoryId id, Path replica) throws IOException {
        RepositoryId owner = ownerOf(replica).orElse(id);
        if (isVisible(owner)) {
            Function<Path, Place> places = owner.equals(id) ? file -> placeOf(replica, file) : file -> Place.FOREIGN;
            for (Path entry : DurableFiles.list(replica)) {
                if (!REF_DIRECTORIES.contains(entry.getFileName().toString())) {
                    add(entry, places);
                }
            }
        }
        for (Path sibling : DamagedCopies.beside(replica)) {
            if (isVisible(ownerOf(sibling).orElse(id))) {
                add(sibling, file -> Place.SET_ASIDE);
            }
        }
    }

    private void addScratch(RepositoryId id) throws IOException {
        for (Path work : disk.scratchInUse()) {
            for (Path directory : DurableFiles.list(work)) {
                if (ownerOf(directory).equals(Optional.of(id))) {
                    add(directory, file -> Place.TEMPORARY);
                }
            }
        }
    }

    private void add(Path path, Function<Path, Place> places) throws IOException {
        BasicFileAttributes attributes;
        try {
            attributes = Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        } catch (NoSuchFileException deletedMeanwhile) {
            return;
        }
        if (attributes.isDirectory()) {
            for (Path entry : DurableFiles.list(path)) {
                add(entry, places);
            }
        } else if (attributes.isRegularFile() && attributes.size() > 0) {
            Object key = Objects.requireNonNullElse(attributes.fileKey(), path);
            Content content = new Content(key, attributes.size(), attributes.lastModifiedTime());
            kindOf(path).ifPresent(kind -> found.add(new ObjectFile(path, kind, places.apply(path), content)));
        }
    }

    private static boolean isPack(Path file) {
        return file.toString().endsWith(PackFiles.PACK);
    }

    private Optional<Kind> kindOf(Path file) {
        if (isPack(file) || file.endsWith(loose)) {
            return Optional.of(isPack(file) ? Kind.PACK : Kind.LOOSE);
        }
        String name = file.getFileName().toString();
        boolean inWork = disk.root().relativize(file).toString().contains("/" + WORK + "/");
        boolean unfinished = name.startsWith("tmp_pack_")
                || name.startsWith("tmp_obj_")
                || (inWork && !DERIVED.matcher(name).matches());
        return unfinished ? Optional.of(Kind.UNFINISHED) : Optional.empty();
    }

    private static Place placeOf(Path replica, Path file) {
        Path inside = replica.relativize(file);
        if (inside.toString().matches("objects/pack/pack-[^/]*\\.pack")) {
            return Files.exists(PackFiles.part(PackProbe.withoutExtension(file), ".keep")) ? Place.WAITING : Place.PACK;
        }
        if (inside.startsWith(WORK) || inside.startsWith("holdfast-aside")) {
            return inside.toString().contains("/discarded/") ? Place.RETIRED : Place.TEMPORARY;
        }
        return Place.SET_ASIDE;
    }

    private boolean isVisible(RepositoryId id) {
        return visible == null || visible.contains(id);
    }

    private static Optional<RepositoryId> ownerOf(Path directory) throws IOException {
        return Files.isRegularFile(directory.resolve(Stamp.FILE))
                ? Stamp.read(directory).map(Stamp::id)
                : Optional.empty();
    }
}
