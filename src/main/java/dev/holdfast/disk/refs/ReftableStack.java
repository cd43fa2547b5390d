package dev.holdfast.disk.refs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.DurableFiles;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.eclipse.jgit.internal.storage.io.BlockSource;
import org.eclipse.jgit.internal.storage.reftable.MergedReftable;
import org.eclipse.jgit.internal.storage.reftable.RefCursor;
import org.eclipse.jgit.internal.storage.reftable.ReftableConfig;
import org.eclipse.jgit.internal.storage.reftable.ReftableReader;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Ref;

/**
 * Writes a stack of reftables: the changes, merged with as many tables from the top as keeps each table over twice the
 * size of those above it. Nothing is synced, and nothing is looked up, as PostgreSQL has decided already.
 *
 * <p>JGit's own writer will not do. It merges only neighbours of like size, so batches of varying size pile up hundreds
 * of tables. It also merges by UTF-16 what it sorts by UTF-8, and where those disagree, as for an emoji and a full-width
 * bracket, a deleted ref comes back. Names with such characters are therefore kept in the bottom table alone.
 */
final class ReftableStack {
    private static final Comparator<String> BY_UTF_8 =
            Comparator.comparing(name -> name.getBytes(UTF_8), Arrays::compareUnsigned);
    static final int BYTES_PER_REF = 64;

    private ReftableStack() {}

    /**
     * A ref without an object is a deletion. The caller holds the replica's lock. A merge that has no room is left for later.
     *
     * @param hasRoom tells whether a table of so many bytes may be written. What PostgreSQL has committed is written in any case
     */
    static void write(Path directory, List<Ref> changes, LongPredicate hasRoom) throws IOException {
        List<String> stack = stack(directory);
        boolean wide = changes.stream()
                .anyMatch(ref -> ref.getName().chars().anyMatch(unit -> unit >= Character.MIN_SURROGATE));
        long bytes = (long) BYTES_PER_REF * changes.size();
        int kept = stack.size();
        for (; kept > 0; kept--) {
            long below = Files.size(directory.resolve(stack.get(kept - 1)));
            if (!wide && (below > 2 * bytes || !hasRoom.test(bytes + below))) {
                break;
            }
            bytes += below;
        }

        List<String> next = new ArrayList<>(stack.subList(0, kept));
        next.add(merge(directory, stack, kept, changes));
        overwrite(directory.resolve(Constants.TABLES_LIST), String.join("\n", next) + "\n");
        for (String merged : stack.subList(kept, stack.size())) {
            Files.delete(directory.resolve(merged));
        }
    }

    /** Removes the tables that a crash left outside the list. */
    static void sweep(Path directory) throws IOException {
        List<String> stack = stack(directory);
        for (Path file : DurableFiles.list(directory)) {
            if (file.toString().endsWith(".ref")
                    && !stack.contains(file.getFileName().toString())) {
                Files.delete(file);
            }
        }
    }

    private static List<String> stack(Path directory) throws IOException {
        try {
            return Files.readString(directory.resolve(Constants.TABLES_LIST))
                    .lines()
                    .filter(line -> !line.isEmpty())
                    .toList();
        } catch (NoSuchFileException none) {
            return List.of();
        }
    }

    /**
     * A rename over the old list would make ext4 write the new one out, which costs more than all the rest. So one write
     * covers the old list, with blank lines where the new one is shorter: a kill leaves one or the other.
     */
    private static void overwrite(Path list, String names) throws IOException {
        try (FileChannel file = FileChannel.open(list, StandardOpenOption.WRITE, StandardOpenOption.CREATE)) {
            int padding = (int) Math.max(0, file.size() - names.length());
            file.write(UTF_8.encode(names + "\n".repeat(padding)));
            if (padding > 0) {
                file.truncate(names.length());
            }
        }
    }

    /** Gives the new table's name. */
    private static String merge(Path directory, List<String> stack, int kept, List<Ref> changes) throws IOException {
        List<ReftableReader> tables = new ArrayList<>();
        try {
            // The top table is opened in any case, for its update index.
            for (String table : stack.subList(Math.max(0, Math.min(kept, stack.size() - 1)), stack.size())) {
                tables.add(new ReftableReader(BlockSource.from(FileChannel.open(directory.resolve(table)))));
            }
            long index =
                    1 + (tables.isEmpty() ? 0 : tables.get(tables.size() - 1).maxUpdateIndex());
            String name = HexFormat.of().toHexDigits(index, 12) + "-"
                    + HexFormat.of().toHexDigits(index, 12) + "-"
                    + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()) + ".ref";
            ReftableConfig config = new ReftableConfig();
            config.setIndexObjects(false);
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(directory.resolve(name)))) {
                ReftableWriter writer = new ReftableWriter(config, out)
                        .setMinUpdateIndex(index)
                        .setMaxUpdateIndex(index)
                        .begin();
                interleave(new MergedReftable(kept < stack.size() ? tables : List.of()), changes, kept > 0, writer);
                writer.finish();
            } catch (IOException e) {
                Files.deleteIfExists(directory.resolve(name));
                throw e;
            }
            return name;
        } finally {
            for (ReftableReader table : tables) {
                table.close();
            }
        }
    }

    /** Deletions are written only while there is a table below that they hide something of. */
    private static void interleave(MergedReftable old, List<Ref> changes, boolean deletions, ReftableWriter writer)
            throws IOException {
        Deque<Ref> changed = changes.stream()
                .sorted(Comparator.comparing(Ref::getName, BY_UTF_8))
                .collect(Collectors.toCollection(ArrayDeque::new));
        old.setIncludeDeletes(deletions);
        try (RefCursor cursor = old.allRefs()) {
            for (boolean more = cursor.next(); more || !changed.isEmpty(); ) {
                int order = !more
                        ? 1
                        : changed.isEmpty()
                                ? -1
                                : BY_UTF_8.compare(
                                        cursor.getRef().getName(),
                                        changed.element().getName());
                Ref ref = order < 0 ? cursor.getRef() : changed.remove();
                if (deletions || ref.isSymbolic() || ref.getObjectId() != null) {
                    writer.writeRef(ref);
                }
                more = more && (order > 0 || cursor.next());
            }
        }
    }
}
