package dev.holdfast.feature.git.fetch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.revwalk.RevCommit;

/** One round of finding out what a client has. The client learns which of its haves the replica knows, and whether those are enough. */
final class Negotiation {
    private final FetchRequest request;
    private final FetchWalk walk;
    private final List<ObjectId> common = new ArrayList<>();

    Negotiation(FetchRequest request, FetchWalk walk) throws IOException {
        this.request = request;
        this.walk = walk;
        for (ObjectId have : request.haves()) {
            if (walk.getObjectReader().has(have)) {
                common.add(have);
            }
        }
    }

    List<RevCommit> commonCommits() throws IOException {
        return walk.commitsOf(common);
    }

    /** Answers the haves in protocol 2, and tells whether the pack follows. */
    boolean acknowledgeInVersion2(FetchResponse response) throws IOException {
        if (request.done() || (request.haves().isEmpty() && !request.has("wait-for-done"))) {
            return true;
        }
        response.line("acknowledgments");
        if (common.isEmpty()) {
            response.line("NAK");
        }
        for (ObjectId id : common) {
            response.line("ACK " + id.name());
        }
        if (request.has("wait-for-done") || !isEnough()) {
            response.flushPacket();
            return false;
        }
        response.line("ready");
        response.delimiter();
        return true;
    }

    /** Answers the haves in protocol 0, in whichever of the three ACK modes the client chose, and tells whether the pack follows. */
    boolean acknowledgeInVersion0(FetchResponse response) throws IOException {
        boolean detailed = request.has("multi_ack_detailed");
        if (common.isEmpty()) {
            response.line("NAK");
            return request.done();
        }
        if (!detailed && !request.has("multi_ack")) {
            response.line("ACK " + common.get(0).name());
            return request.done();
        }
        for (ObjectId id : common) {
            response.line("ACK " + id.name() + (detailed ? " common" : " continue"));
        }
        String last = "ACK " + common.get(common.size() - 1).name();
        if (!request.done()) {
            boolean ready = detailed && isEnough();
            if (ready) {
                response.line(last + " ready");
            }
            response.line("NAK");
            if (!ready || !request.has("no-done")) {
                return false;
            }
        }
        response.line(last);
        return true;
    }

    /** Whether each wanted commit reaches a common commit. A wrong answer only costs another round, or a larger pack. */
    private boolean isEnough() throws IOException {
        Set<RevCommit> reachCommon = new HashSet<>();
        long oldest = -1;
        for (RevCommit commit : commonCommits()) {
            oldest = walk.isOlder(commit, oldest) ? walk.date(commit) : oldest;
            reachCommon.add(commit);
            reachCommon.addAll(walk.parents(commit));
        }
        if (reachCommon.isEmpty()) {
            return false;
        }
        Set<RevCommit> seen = new HashSet<>();
        for (RevCommit want : walk.commitsOf(request.wants())) {
            if (!reachCommon.contains(want) && !findPath(want, reachCommon, seen, oldest)) {
                return false;
            }
        }
        return true;
    }

    /** Searches depth first for a commit in {@code reachCommon}, and adds the commits on the path to that set. */
    private boolean findPath(RevCommit from, Set<RevCommit> reachCommon, Set<RevCommit> seen, long oldest)
            throws IOException {
        record Step(RevCommit commit, Iterator<RevCommit> parents) {}
        Deque<Step> path = new ArrayDeque<>();
        path.push(new Step(from, walk.parents(from).iterator()));
        while (!path.isEmpty()) {
            if (!path.element().parents().hasNext()) {
                path.pop();
                continue;
            }
            RevCommit parent = path.element().parents().next();
            if (reachCommon.contains(parent)) {
                path.forEach(step -> reachCommon.add(step.commit()));
                return true;
            }
            if (seen.add(parent) && !walk.isOlder(parent, oldest)) {
                path.push(new Step(parent, walk.parents(parent).iterator()));
            }
        }
        return false;
    }
}
