package dev.holdfast.disk.adopt;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.TypedObjectSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.lib.ObjectIdSet;

/**
 * A pack of a lender or a relative, of which the adopted repository reaches every object. So a link to it reveals nothing.
 *
 * @param path where it lies, without an extension
 * @param onDamage is told if the pack turns out to be damaged
 */
record LinkablePack(Path path, CheckedIndex index, Consumer<String> onDamage) {
    private static final Pattern NAME = Pattern.compile("pack-[0-9a-z-]+");

    /** Finds such packs in these object directories, those with the most objects first. Packs of one name are read only once. */
    static List<LinkablePack> in(Map<Path, Consumer<String>> objectDirectories, TypedObjectSet reached)
            throws IOException {
        List<LinkablePack> found = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Map.Entry<Path, Consumer<String>> objects : objectDirectories.entrySet()) {
            for (Path pack : PackFiles.in(objects.getKey().resolve("pack"))) {
                String name = pack.getFileName().toString();
                if (NAME.matcher(name).matches() && !seen.contains(name) && hasPlainFiles(pack)) {
                    seen.add(name);
                    CheckedIndex.read(PackFiles.part(pack, PackFiles.INDEX))
                            .filter(index -> isWithin(index, reached))
                            .ifPresent(index -> found.add(new LinkablePack(pack, index, objects.getValue())));
                }
            }
        }
        found.sort(Comparator.comparingInt((LinkablePack pack) -> -pack.index().size())
                .thenComparing(LinkablePack::name));
        return found;
    }

    String name() {
        return path.getFileName().toString();
    }

    boolean isBase() {
        return PackKind.of(path) == PackKind.BASE;
    }

    /** The directory of the lender or the relative. */
    Path repository() {
        return path.resolveSibling("../..").normalize();
    }

    /** Links the pack into a directory, under the same name, and checks it there. Returns empty if either step fails. */
    Optional<Path> linkInto(Path directory, PackCheck check) throws IOException {
        Path pack = directory.resolve(name());
        if (link(PackFiles.INDEX, pack) && link(PackFiles.PACK, pack) && hasSameIndex(pack)) {
            if (check.passes(pack)) {
                return Optional.of(pack);
            }
            onDamage.accept(name() + PackFiles.PACK + " is damaged");
        }
        Files.deleteIfExists(PackFiles.part(pack, PackFiles.INDEX));
        Files.deleteIfExists(PackFiles.part(pack, PackFiles.PACK));
        return Optional.empty();
    }

    /** Links and syncs a file. Returns false if the file is gone, is a symbolic link, or cannot be linked. */
    static boolean link(Path file, Path link) throws IOException {
        try {
            if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) || !HardLinks.link(file, link)) {
                return false;
            }
        } catch (NoSuchFileException gone) {
            return false;
        }
        DurableFiles.sync(link);
        return true;
    }

    /** Links one of the pack's files to the same part of {@code to}. */
    boolean link(String extension, Path to) throws IOException {
        return link(PackFiles.part(path, extension), PackFiles.part(to, extension));
    }

    /** Only the index that was read is known to list nothing but reached objects, and the file may have been replaced since. */
    private boolean hasSameIndex(Path linked) throws IOException {
        return CheckedIndex.read(PackFiles.part(linked, PackFiles.INDEX))
                .filter(found -> found.packChecksum().equals(index.packChecksum()))
                .filter(found -> found.size() == index.size() && isWithin(found, index))
                .isPresent();
    }

    private static boolean hasPlainFiles(Path pack) {
        return Stream.of(PackFiles.PACK, PackFiles.INDEX)
                .map(extension -> PackFiles.part(pack, extension))
                .allMatch(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) && Files.isReadable(file));
    }

    private static boolean isWithin(CheckedIndex index, ObjectIdSet objects) {
        return StreamSupport.stream(index.forJGit().spliterator(), false)
                .allMatch(entry -> objects.contains(entry.toObjectId()));
    }
}
