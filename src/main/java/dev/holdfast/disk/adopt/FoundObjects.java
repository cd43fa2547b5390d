package dev.holdfast.disk.adopt;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;

/** The files below {@code objects} in a repository that is to be adopted, sorted by what becomes of them. */
final class FoundObjects {
    /** The name of a directory of loose objects. */
    private static final Pattern FAN_OUT = Pattern.compile("[0-9a-f]{2}");

    private final Path directory;
    private final Map<Path, PackIndex> packs = new HashMap<>();
    private final Map<ObjectId, Path> loose = new HashMap<>();
    /**
     * The files to set aside: halves of packs, temporary files, alternates, and indexes over objects that pruning would make wrong. Bitmaps
     * are among them, because fetches rely on bitmaps and adoption cannot prove them right.
     */
    private final List<Path> strays = new ArrayList<>();

    /** Reads every pack and index to its end, and refuses the repository if a checksum is wrong. */
    FoundObjects(Path directory) throws IOException {
        this.directory = directory;
        for (Path entry : DurableFiles.list(directory)) {
            String name = entry.getFileName().toString();
            if (!Files.isDirectory(entry)) {
                strays.add(entry);
            } else if (name.equals("pack")) {
                readPacks(entry);
            } else if (FAN_OUT.matcher(name).matches()) {
                readLoose(entry);
            } else {
                strays.addAll(name.equals("info") ? DurableFiles.list(entry) : List.of(entry));
            }
        }
    }

    /** The objects that the repository holds itself, not through an alternate, except the given ones. */
    Set<ObjectId> except(ObjectIdSet excluded) {
        Stream<ObjectId> packed = packs.values().stream()
                .flatMap(index -> StreamSupport.stream(index.spliterator(), false))
                .map(PackIndex.MutableEntry::toObjectId);
        return Stream.concat(loose.keySet().stream(), packed)
                .filter(object -> !excluded.contains(object))
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** The packs that can stay as they are: each has a name that housekeeping knows, and holds none of the given objects. */
    Map<Path, PackIndex> packsWithout(Set<ObjectId> objects) {
        Map<Path, PackIndex> staying = new HashMap<>(packs);
        staying.entrySet()
                .removeIf(pack -> !pack.getKey().getFileName().toString().startsWith("pack-")
                        || objects.stream().anyMatch(pack.getValue()::hasObject));
        return staying;
    }

    boolean hasPackNamed(String name) {
        return packs.containsKey(directory.resolve("pack").resolve(name));
    }

    /** Sets aside the files among the packs that are no part of a pack. No object is lost by that. */
    void setAsideStrayPackFiles(SetAsideDirectory aside) throws IOException {
        List<Path> files = strays.stream()
                .filter(file -> file.startsWith(directory.resolve("pack")))
                .toList();
        forEach(files, aside::move);
        strays.removeAll(Set.copyOf(files));
    }

    /** Clears away everything but the packs that stay. Every other complete object must be in a new pack by now. */
    void keepOnlyPacks(Set<ObjectId> incomplete, SetAsideDirectory aside) throws IOException {
        Set<Path> staying = packsWithout(incomplete).keySet();
        for (Path pack : packs.keySet()) {
            forEach(parts(pack), staying.contains(pack) ? DurableFiles::sync : aside::move);
        }
        for (Map.Entry<ObjectId, Path> object : loose.entrySet()) {
            if (incomplete.contains(object.getKey())) {
                aside.move(object.getValue());
            } else {
                Files.delete(object.getValue());
            }
        }
        forEach(strays, aside::move);
        forEach(DurableFiles.list(directory), DurableFiles::sync);
        DurableFiles.sync(directory);
    }

    private void readLoose(Path fanOut) throws IOException {
        for (Path file : DurableFiles.list(fanOut)) {
            String name = fanOut.getFileName().toString() + file.getFileName();
            if (ObjectId.isId(name)) {
                loose.put(ObjectId.fromString(name), file);
            } else {
                strays.add(file);
            }
        }
    }

    private void readPacks(Path packDirectory) throws IOException {
        Set<Path> others = new HashSet<>(DurableFiles.list(packDirectory));
        for (Path file : List.copyOf(others)) {
            String name = file.getFileName().toString();
            Path pack = file.resolveSibling(name.substring(0, Math.max(0, name.lastIndexOf('.'))));
            Path index = PackFiles.part(pack, PackFiles.INDEX);
            if (name.endsWith(PackFiles.PACK) && Files.isRegularFile(index)) {
                forEach(parts(pack), FoundObjects::requireIntact);
                parts(pack).forEach(others::remove);
                packs.put(pack, PackIndex.open(index.toFile()));
            }
        }
        strays.addAll(others);
    }

    /** A pack's files. The index comes first, so that JGit does not see a pack that is half moved. */
    private static List<Path> parts(Path pack) {
        return List.of(PackFiles.part(pack, PackFiles.INDEX), PackFiles.part(pack, PackFiles.PACK));
    }

    private static void requireIntact(Path file) throws IOException {
        try (FileChannel opened = FileChannel.open(file)) {
            if (!Checksums.intact(opened)) {
                throw damaged(file);
            }
        }
    }

    static Problem damaged(Path file) {
        return BareRepository.refused("has the damaged file objects/pack/" + file.getFileName()
                + ". Repair the repository, or move that file out");
    }
}
