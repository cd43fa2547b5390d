package dev.holdfast.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.eclipse.jgit.internal.storage.io.BlockSource;
import org.eclipse.jgit.internal.storage.reftable.MergedReftable;
import org.eclipse.jgit.internal.storage.reftable.RefCursor;
import org.eclipse.jgit.internal.storage.reftable.ReftableConfig;
import org.eclipse.jgit.internal.storage.reftable.ReftableReader;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefDatabase;

/**
 * Rewrites a stack of reftables as one table. JGit sorts each table by UTF-8 but merges tables by UTF-16, and where those
 * disagree, as for an emoji and a full-width bracket, a deleted ref comes back. Names with such characters are therefore
 * kept in the bottom table alone, so that no merge compares two of them.
 */
final class BaseTable {
    private static final Comparator<String> BY_UTF_8 =
            Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned);

    private BaseTable() {}

    static boolean mustHold(RefName name) {
        return name.value().chars().anyMatch(unit -> unit >= Character.MIN_SURROGATE);
    }

    /** Gives refs these values, and streams the others through. The caller holds the replica's lock. */
    static void rewrite(Path directory, RefDatabase refs, Map<RefName, Optional<Sha>> values) throws IOException {
        NavigableMap<String, Ref> changed = new TreeMap<>(BY_UTF_8);
        for (Map.Entry<RefName, Optional<Sha>> value : values.entrySet()) {
            if (value.getValue().isPresent()) {
                String name = value.getKey().value();
                changed.put(
                        name,
                        refs.peel(new ObjectIdRef.Unpeeled(
                                Ref.Storage.PACKED, name, value.getValue().get().objectId())));
            }
        }
        Path list = directory.resolve(Constants.TABLES_LIST);
        List<String> old = Files.exists(list) ? Files.readAllLines(list) : List.of();
        List<ReftableReader> tables = new ArrayList<>();
        try {
            for (String table : old) {
                tables.add(new ReftableReader(BlockSource.from(FileChannel.open(directory.resolve(table)))));
            }
            String name = write(directory, new MergedReftable(tables), values.keySet(), changed);
            DurableFiles.replace(list, out -> out.write((name + "\n").getBytes(UTF_8)));
        } finally {
            for (ReftableReader table : tables) {
                table.close();
            }
        }
        refs.refresh();
        for (String table : old) {
            Files.delete(directory.resolve(table));
        }
    }

    private static String write(
            Path directory, MergedReftable old, Set<RefName> replaced, NavigableMap<String, Ref> changed)
            throws IOException {
        long index = old.maxUpdateIndex() + 1;
        String name = "%012x-%012x-%08x.ref"
                .formatted(index, index, ThreadLocalRandom.current().nextInt());
        ReftableConfig config = new ReftableConfig();
        config.setIndexObjects(false);
        DurableFiles.write(directory.resolve(name), out -> {
            ReftableWriter writer = new ReftableWriter(config, out)
                    .setMinUpdateIndex(index)
                    .setMaxUpdateIndex(index)
                    .begin();
            try (RefCursor cursor = old.allRefs()) {
                while (cursor.next()) {
                    Ref ref = cursor.getRef();
                    drain(changed.headMap(ref.getName()), writer);
                    if (!replaced.contains(new RefName(ref.getName()))) {
                        writer.writeRef(ref);
                    }
                }
            }
            drain(changed, writer);
            writer.finish();
        });
        return name;
    }

    private static void drain(Map<String, Ref> refs, ReftableWriter writer) throws IOException {
        for (Ref ref : refs.values()) {
            writer.writeRef(ref);
        }
        refs.clear();
    }
}
