package dev.holdfast.disk.refs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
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
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.io.BlockSource;
import org.eclipse.jgit.internal.storage.reftable.MergedReftable;
import org.eclipse.jgit.internal.storage.reftable.RefCursor;
import org.eclipse.jgit.internal.storage.reftable.ReftableReader;
import org.eclipse.jgit.internal.storage.reftable.ReftableWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Ref;

/**
 * The writer of a replica's stack of reftables. Each write makes one new table from the changes and from as many tables off the top as it
 * takes to keep every table over twice the size of those above it. Nothing is synced, and no old value is checked, because PostgreSQL has
 * already decided.
 *
 * <p>JGit's writer has two faults. It merges only neighbours of similar size, so batches of varying size pile up hundreds of tables. It
 * also sorts names by UTF-8 but merges them by UTF-16. Where those orders differ, as for an emoji and a full-width bracket, a deleted ref
 * comes back. So a change to a name with such a character merges the whole stack into one table.
 */
final class ReftableStack {
    private static final Comparator<Ref> BY_UTF_8 =
            Comparator.comparing(ref -> ref.getName().getBytes(UTF_8), Arrays::compareUnsigned);
    static final int BYTES_PER_REF = 64;

    /** What a table takes besides its refs, and what a peeled ref takes besides its name. Both are rounded up. */
    private static final int TABLE_FRAME_BYTES = 128;

    private static final int REF_VALUE_BYTES = 48;

    private ReftableStack() {}

    /**
     * Writes the changes, in which a ref without an object is a deletion. The caller holds the replica's lock.
     *
     * @param hasRoom whether a table of so many bytes fits on the disk. If not, the merge is put off, but the changes are still written
     */
    static void write(Path directory, List<Ref> changes, LongPredicate hasRoom) throws IOException {
        List<String> stack = tableNames(directory);
        boolean mergeAll = changes.stream()
                .anyMatch(ref -> ref.getName().chars().anyMatch(unit -> unit >= Character.MIN_SURROGATE));
        long bytes = mostBytesOf(changes);
        int kept = stack.size();
        for (; kept > 0; kept--) {
            long below = Files.size(directory.resolve(stack.get(kept - 1)));
            if (!mergeAll && (below > 2 * bytes || !hasRoom.test(bytes + below))) {
                break;
            }
            bytes += below;
        }

        List<String> next = new ArrayList<>(stack.subList(0, kept));
        next.add(merge(directory, stack, kept, changes));
        overwrite(directory.resolve(Constants.TABLES_LIST), String.join("\n", next) + "\n");
        forEach(stack.subList(kept, stack.size()), merged -> Files.delete(directory.resolve(merged)));
    }

    /** Deletes the tables that are not in {@code tables.list}, which a crash leaves behind. */
    static void sweep(Path directory) throws IOException {
        List<String> stack = tableNames(directory);
        Stream<Path> tables = DurableFiles.list(directory).stream()
                .filter(file -> file.toString().endsWith(".ref"));
        forEach(tables.filter(table -> !stack.contains(table.getFileName().toString())), Files::delete);
    }

    /** An estimate that is too low would keep small writes from merging, and each would leave a table of its own. */
    private static long mostBytesOf(List<Ref> changes) {
        return TABLE_FRAME_BYTES
                + changes.stream()
                        .mapToLong(ref -> ref.getName().getBytes(UTF_8).length + REF_VALUE_BYTES)
                        .sum();
    }

    private static List<String> tableNames(Path directory) throws IOException {
        try {
            String list = Files.readString(directory.resolve(Constants.TABLES_LIST));
            return list.lines().filter(line -> !line.isEmpty()).toList();
        } catch (NoSuchFileException none) {
            return List.of();
        }
    }

    /**
     * Replaces the list in place, because renaming over it makes ext4 flush the new file, which costs more than the rest of the write. A
     * single write covers the whole old list, padded with blank lines, so a killed process leaves either the old list or the new.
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

    /** Merges the changes with all tables above the lowest {@code kept}, and returns the new table's name. */
    private static String merge(Path directory, List<String> stack, int kept, List<Ref> changes) throws IOException {
        List<ReftableReader> tables = new ArrayList<>();
        try {
            // The top table is opened in any case, for its update index.
            for (String table : stack.subList(Math.max(0, Math.min(kept, stack.size() - 1)), stack.size())) {
                tables.add(new ReftableReader(BlockSource.from(FileChannel.open(directory.resolve(table)))));
            }
            long index =
                    1 + (tables.isEmpty() ? 0 : tables.get(tables.size() - 1).maxUpdateIndex());
            String hexIndex = HexFormat.of().toHexDigits(index, 12);
            String name = hexIndex + "-" + hexIndex + "-"
                    + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()) + ".ref";
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(directory.resolve(name)))) {
                ReftableWriter writer = JGitSetup.beginReftable(out, index);
                interleave(new MergedReftable(kept < stack.size() ? tables : List.of()), changes, kept > 0, writer);
                writer.finish();
            } catch (IOException e) {
                Files.deleteIfExists(directory.resolve(name));
                throw e;
            }
            return name;
        } finally {
            forEach(tables, ReftableReader::close);
        }
    }

    /** Writes old and changed refs in name order. Deletions need to be kept only if there is a lower table for them to override. */
    private static void interleave(MergedReftable old, List<Ref> changes, boolean keepDeletions, ReftableWriter writer)
            throws IOException {
        Deque<Ref> changed = changes.stream().sorted(BY_UTF_8).collect(Collectors.toCollection(ArrayDeque::new));
        old.setIncludeDeletes(keepDeletions);
        try (RefCursor cursor = old.allRefs()) {
            for (boolean more = cursor.next(); more || !changed.isEmpty(); ) {
                int order = !more ? 1 : changed.isEmpty() ? -1 : BY_UTF_8.compare(cursor.getRef(), changed.element());
                Ref ref = order < 0 ? cursor.getRef() : changed.remove();
                if (keepDeletions || ref.isSymbolic() || ref.getObjectId() != null) {
                    writer.writeRef(ref);
                }
                more = more && (order > 0 || cursor.next());
            }
        }
    }
}
