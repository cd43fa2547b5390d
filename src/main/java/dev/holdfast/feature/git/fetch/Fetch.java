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
 * One round of a fetch, answered as {@code git upload-pack} does: with the common commits, the new shallow boundary, and the pack. JGit's
 * own server differs from Git in its boundaries, filters and dates, so JGit only reads the objects and writes the pack.
 */
record Fetch(
        FetchRequest request, FetchResponse response, FetchWalk walk, VisibleRefs refs, List<SparsePatterns> sparse) {
    /** The replica must have the request's {@linkplain FetchRequest#requiredObjects required objects}. */
    static void answer(FetchRequest request, OpenReplica replica, VisibleRefs refs, OutputStream out)
            throws IOException {
        if (request.wants().isEmpty() && !request.has("wait-for-done")) {
            return;
        }
        FetchResponse response = new FetchResponse(request, out);
        try (ObjectReader reader = replica.objects().reader();
                FetchWalk walk = new FetchWalk(reader, replica.objects().memory())) {
            List<SparsePatterns> sparse = SparsePatterns.load(request.filter().sparse(), replica, refs);
            Fetch fetch = new Fetch(request, response, walk, refs, sparse);
            if (request.version2()) {
                fetch.inVersion2();
            } else {
                fetch.inVersion0();
            }
        }
    }

    private void inVersion0() throws IOException {
        ShallowBoundary boundary = new ShallowBoundary(request, walk, refs);
        if (request.movesBoundary()) {
            sendBoundary(boundary);
            response.flushPacket();
        }
        Negotiation negotiation = new Negotiation(request, walk);
        if (!request.asksOnlyForBoundary() && negotiation.acknowledgeInVersion0(response)) {
            sendPack(negotiation, boundary);
        }
    }

    private void inVersion2() throws IOException {
        Negotiation negotiation = new Negotiation(request, walk);
        if (!negotiation.acknowledgeInVersion2(response)) {
            return;
        }
        ShallowBoundary boundary = new ShallowBoundary(request, walk, refs);
        if (request.movesBoundary() || !boundary.cuts().isEmpty()) {
            response.line("shallow-info");
            sendBoundary(boundary);
            response.delimiter();
        }
        response.line("packfile");
        sendPack(negotiation, boundary);
    }

    /** Git ends these lines without a line feed, and libgit2 refuses them if they have one. */
    private void sendBoundary(ShallowBoundary boundary) throws IOException {
        for (RevCommit commit : boundary.added()) {
            response.packet("shallow " + commit.name());
        }
        for (RevCommit commit : boundary.removed()) {
            response.packet("unshallow " + commit.name());
        }
    }

    private void sendPack(Negotiation negotiation, ShallowBoundary boundary) throws IOException {
        ProgressMonitor progress = response.beginPack();
        try (PackWriter pack = new PackWriter(JGitSetup.packing(), walk.getObjectReader())) {
            pack.setDeltaBaseAsOffset(request.has("ofs-delta"));
            pack.setReuseDeltaCommits(true);
            // The reader checks every copied byte. If the writer checked too, it would never copy a whole pack.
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
