package dev.holdfast.feature.git.fetch;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.git.protocol.VisibleRefs;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.revwalk.RevCommit;

/**
 * Answers one request of a fetch as {@code git upload-pack} does: with what is common, the new shallow boundary, and the pack.
 * JGit's own server differs from Git in its boundaries, its filters and its dates, so JGit only reads objects and writes the pack.
 */
final class Fetch {
    private final FetchRequest request;
    private final FetchResponse response;
    private final FetchWalk walk;
    private final VisibleRefs refs;

    private Fetch(FetchRequest request, FetchResponse response, FetchWalk walk, VisibleRefs refs) {
        this.request = request;
        this.response = response;
        this.walk = walk;
        this.refs = refs;
    }

    /** All that the request {@linkplain FetchRequest#named names} must be in the replica. */
    static void answer(FetchRequest request, OpenReplica replica, VisibleRefs refs, OutputStream out)
            throws IOException {
        if (request.wants().isEmpty() && !request.has("wait-for-done")) {
            return;
        }
        FetchResponse response = new FetchResponse(request, out);
        response.begin();
        try (ObjectReader reader = replica.objects().reader();
                FetchWalk walk = new FetchWalk(reader, replica.objects().memory())) {
            List<SparsePatterns> sparse = SparsePatterns.load(request.filter().sparse(), replica, refs);
            Fetch fetch = new Fetch(request, response, walk, refs);
            if (request.version2()) {
                fetch.inVersion2(sparse);
            } else {
                fetch.inVersion0(sparse);
            }
        }
    }

    private void inVersion0(List<SparsePatterns> sparse) throws IOException {
        ShallowBoundary boundary = ShallowBoundary.of(request, walk, refs);
        if (request.movesBoundary()) {
            describe(boundary);
            response.flushPacket();
        }
        Negotiation negotiation = new Negotiation(request, walk);
        if (!request.asksOnlyForBoundary() && negotiation.acknowledgeInVersion0(response)) {
            sendPack(negotiation, boundary, sparse);
        }
    }

    private void inVersion2(List<SparsePatterns> sparse) throws IOException {
        Negotiation negotiation = new Negotiation(request, walk);
        if (!negotiation.acknowledgeInVersion2(response)) {
            return;
        }
        ShallowBoundary boundary = ShallowBoundary.of(request, walk, refs);
        if (request.movesBoundary() || !boundary.cuts().isEmpty()) {
            response.line("shallow-info");
            describe(boundary);
            response.delimiter();
        }
        response.line("packfile");
        sendPack(negotiation, boundary, sparse);
    }

    private void describe(ShallowBoundary boundary) throws IOException {
        for (RevCommit commit : boundary.added()) {
            response.shallowLine("shallow " + commit.name());
        }
        for (RevCommit commit : boundary.removed()) {
            response.shallowLine("unshallow " + commit.name());
        }
    }

    private void sendPack(Negotiation negotiation, ShallowBoundary boundary, List<SparsePatterns> sparse)
            throws IOException {
        ProgressMonitor progress = response.beginPack();
        try (PackWriter pack = new PackWriter(JGitSetup.packing(), walk.getObjectReader())) {
            pack.setDeltaBaseAsOffset(request.has("ofs-delta"));
            pack.setReuseDeltaCommits(true);
            // The reader checks all that is copied. A writer that is asked to would never copy a whole pack.
            pack.setReuseValidatingObjects(false);
            PackContents contents = new PackContents(request, walk, pack, progress);
            contents.select(negotiation.commonCommits(), boundary, sparse);
            if (request.has("include-tag")) {
                contents.followTags(refs);
            }
            pack.setIndexDisabled(true);
            response.sendPack(pack, progress);
        }
    }
}
