package dev.holdfast.disk.adopt;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.share.RelativePack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.lib.ObjectIdSet;

/** A pack of a lender or a relative, of which the adopted repository reaches every object. So a link to it reveals nothing. */
record LinkablePack(RelativePack files, CheckedIndex index, PackSource source) {
    private static final Pattern NAME = Pattern.compile("pack-[0-9a-z-]+");

    /** Finds such packs, those with the most objects first. Packs of one name are read only once. */
    static List<LinkablePack> in(List<PackSource> sources, ObjectIdSet reached) throws IOException {
        List<LinkablePack> found = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (PackSource source : sources) {
            for (RelativePack pack : RelativePack.in(source.directory())) {
                if (NAME.matcher(pack.name()).matches() && hasPlainFiles(pack) && seen.add(pack.name())) {
                    Optional<CheckedIndex> index = pack.index();
                    if (index.isEmpty()) {
                        source.onDamage().run();
                    } else if (isWithin(index.get(), reached)) {
                        found.add(new LinkablePack(pack, index.get(), source));
                    }
                }
            }
        }
        found.sort(Comparator.comparingInt((LinkablePack pack) -> -pack.index().size())
                .thenComparing(LinkablePack::name));
        return found;
    }

    String name() {
        return files.name();
    }

    boolean isBase() {
        return files.kind() == PackKind.BASE;
    }

    private static boolean hasPlainFiles(RelativePack pack) {
        Path index = pack.packFile().resolveSibling(pack.name() + PackFiles.INDEX);
        return Stream.of(pack.packFile(), index)
                .allMatch(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) && Files.isReadable(file));
    }

    private static boolean isWithin(CheckedIndex index, ObjectIdSet objects) {
        return StreamSupport.stream(index.forJGit().spliterator(), false)
                .allMatch(entry -> objects.contains(entry.toObjectId()));
    }
}
