package dev.holdfast.feature.history.blame;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;

/** Reads a page of a file's blame from a replica. */
@Singleton
public class BlameHandler implements Storage.TransferHandler<BlameHandler.ReadBlame> {
    /** A page ends as soon as its commits and paths have this many bytes. A commit counts again for each of its ranges. */
    private static final int PAGE_BYTES = 16 << 20;

    /** The names and numbers of a range in JSON. */
    private static final int BYTES_PER_RANGE = 100;

    /** A path is shown twice, and each of its bytes may be escaped: as six bytes in JSON, and as three in a URL. */
    private static final int SHOWN_PER_PATH_BYTE = 9;

    /** A commit is held as an object, and twice as JSON while the page is sent. */
    private static final int COMMIT_COPIES = 3;

    private final ReadRunner reads;
    private final ObjectMapper json;

    BlameHandler(ReadRunner reads, ObjectMapper json) {
        this.reads = reads;
        this.json = json;
    }

    /** Asks for up to {@code limit} ranges, beginning after the first {@code skippedLines} lines. */
    @Storage.WireName("ReadBlame")
    public record ReadBlame(ReplicaTarget target, Sha commit, TreePath path, long skippedLines, int limit)
            implements Storage.Transfer {}

    /** A commit's place in its page, and its size as JSON. */
    private record Listed(int place, int bytes) {}

    @Override
    public Uni<Multi<Buffer>> open(ReadBlame request, Multi<Buffer> input) {
        return reads.answer(request.target(), input, read -> blame(read, request));
    }

    private BlamePage blame(ReadContext read, ReadBlame request) throws IOException {
        Trees.Entry file = requireFile(read, request);
        FileAtCommit newest = new FileAtCommit(read.commit(request.commit()), request.path(), file.id());
        VersionDiffs diffs = new VersionDiffs(read);
        int lines = diffs.lines(newest);
        if (request.skippedLines() >= lines) {
            return new BlamePage(List.of(), List.of(), 0, null);
        }
        int start = (int) request.skippedLines();
        BlameWalk walk = new BlameWalk(
                read,
                new ParentVersions(read, file.mode()),
                diffs,
                Math.min(request.limit(), PAGE_BYTES / BYTES_PER_RANGE));
        return page(read, walk.run(newest, new Span(start, lines - start, start)), lines);
    }

    private static Trees.Entry requireFile(ReadContext read, ReadBlame request) throws IOException {
        Trees.Entry entry = Trees.require(read.reader(), request.commit(), read.tree(request.commit()), request.path());
        if (entry.mode().getObjectType() != Constants.OBJ_BLOB) {
            throw Input.invalid("path", "must name a file, not a " + (entry.isDirectory() ? "directory" : "submodule"));
        }
        return entry;
    }

    private BlamePage page(ReadContext read, List<BlameWalk.Blamed> found, int lines) throws IOException {
        List<BlamePage.Range> ranges = new ArrayList<>();
        List<CommitView> commits = new ArrayList<>();
        Map<Integer, Listed> listed = new HashMap<>();
        long bytes = 0;
        int end = 0;
        for (int i = 0; i < found.size() && bytes < PAGE_BYTES; i++) {
            FileAtCommit version = found.get(i).version();
            Listed commit = listed.get(version.commit());
            if (commit == null) {
                CommitView view = CommitView.read(read.reader(), read.history().id(version.commit()));
                commit = new Listed(commits.size(), json.writeValueAsBytes(view).length);
                read.memory().take((long) COMMIT_COPIES * commit.bytes());
                commits.add(view);
                listed.put(version.commit(), commit);
            }
            Span span = found.get(i).span();
            ranges.add(new BlamePage.Range(span, commit.place(), version.path()));
            bytes += BYTES_PER_RANGE
                    + commit.bytes()
                    + (long) SHOWN_PER_PATH_BYTE * version.path().octets().length();
            end = span.end();
        }
        return new BlamePage(ranges, commits, bytes, end < lines ? end : null);
    }
}
