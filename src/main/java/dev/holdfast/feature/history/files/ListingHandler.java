package dev.holdfast.feature.history.files;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.PageBudget;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.TreeScan;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Lists one page of a directory, on a replica. Any other kind of entry is a list of itself. */
@Singleton
public class ListingHandler implements Storage.TransferHandler<ListingHandler.ListFiles> {
    /** A page ends once its percent-encoded paths have this many bytes. Git itself sets no limit on a name. */
    private static final int PATH_BYTES = 1 << 20;

    /** A byte of a path is held as the name and the path, each as text and percent-encoded, and again as JSON. */
    private static final int MEMORY_PER_PATH_BYTE = 32;

    private final ReadRunner reads;

    ListingHandler(ReadRunner reads) {
        this.reads = reads;
    }

    public record Options(TreePath path, boolean recursive, boolean lastCommit, int limit) {}

    /** {@code after} is the {@link Listing#next} of the page before, or empty. */
    @Storage.WireName("ListFiles")
    public record ListFiles(ReplicaTarget target, Sha commit, Options options, String after)
            implements Storage.Transfer {}

    /** {@code next} is the last entry's {@link TreeScan#position}, or null on the last page. */
    public record Listing(List<TreeEntry> entries, @Nullable String next) {}

    private record Row(TreePath path, Trees.Entry entry, String position) {}

    /** {@code more} tells whether the directory goes on after these rows. */
    private record Rows(List<Row> rows, boolean more) {}

    @Override
    public Uni<Multi<Buffer>> open(ListFiles transfer, Multi<Buffer> input) {
        return reads.answer(transfer.target(), input, read -> list(read, transfer));
    }

    private static Listing list(ReadContext read, ListFiles request) throws IOException {
        Rows found = find(read, request);
        Map<TreePath, ObjectId> lastCommits = request.options().lastCommit()
                ? LastCommits.find(
                        read,
                        read.commit(request.commit()),
                        request.options().path(),
                        found.rows().stream().map(Row::path).toList())
                : Map.of();
        Map<ObjectId, CommitView> views = new HashMap<>();
        List<TreeEntry> entries = new ArrayList<>();
        PageBudget budget = new PageBudget(read.memory());
        while (entries.size() < found.rows().size() && !budget.isSpent()) {
            Row row = found.rows().get(entries.size());
            TreeEntry entry = TreeEntry.of(
                    read.reader(),
                    row.path().bytes(),
                    row.entry().mode(),
                    row.entry().id());
            ObjectId id = lastCommits.get(row.path());
            if (id != null) {
                CommitView commit = views.containsKey(id) ? views.get(id) : CommitView.read(read.reader(), id);
                views.put(id, commit);
                budget.spend(commit.size());
                entry = entry.withLastCommit(commit);
            }
            entries.add(entry);
        }
        boolean more = found.more() || entries.size() < found.rows().size();
        return new Listing(entries, more ? found.rows().get(entries.size() - 1).position() : null);
    }

    private static Rows find(ReadContext read, ListFiles request) throws IOException {
        TreePath path = request.options().path();
        Trees.Entry entry = Trees.require(read.reader(), request.commit(), read.tree(request.commit()), path);
        if (entry.isDirectory()) {
            return scan(read, new TreeScan(read, path, entry.id()), request);
        }
        if (!request.after().isEmpty()) {
            throw Page.badCursor();
        }
        return new Rows(List.of(new Row(path, entry, "")), false);
    }

    private static Rows scan(ReadContext read, TreeScan scan, ListFiles request) throws IOException {
        Options options = request.options();
        if (!options.recursive() && request.after().contains(".")) {
            throw Page.badCursor();
        }
        if (!request.after().isEmpty()) {
            scan.seek(request.after());
        }
        List<Row> rows = new ArrayList<>();
        long bytes = 0;
        while (next(scan, options)) {
            if (rows.size() == options.limit() || bytes >= PATH_BYTES) {
                return new Rows(rows, true);
            }
            // The scan limits the length of a path. A single directory is listed whatever its names are.
            TreePath path = options.recursive() ? scan.path() : child(options.path(), scan.name());
            read.memory().take((long) MEMORY_PER_PATH_BYTE * path.octets().length());
            bytes += path.encoded().length();
            rows.add(new Row(path, new Trees.Entry(scan.mode(), scan.id()), scan.position()));
        }
        return new Rows(rows, false);
    }

    private static boolean next(TreeScan scan, Options options) throws IOException {
        if (!options.recursive()) {
            scan.skipContent();
        }
        return scan.next();
    }

    private static TreePath child(TreePath directory, byte[] name) {
        return new TreePath((directory.isRoot() ? "" : directory.octets() + "/")
                + TreePath.of(name).octets());
    }
}
