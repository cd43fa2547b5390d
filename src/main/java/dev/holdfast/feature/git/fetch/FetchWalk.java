package dev.holdfast.feature.git.fetch;

import dev.holdfast.disk.graph.CommitDates;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.ObjectWalk;
import org.eclipse.jgit.revwalk.RevCommit;

/**
 * The walk over the objects of one fetch, with commit dates as Git reads them. JGit keeps a date in an {@code int}, which overflows in
 * 2038, so no decision of a fetch may rest on JGit's order of commits. Not thread-safe.
 */
final class FetchWalk extends ObjectWalk {

    private final MemoryClaim memory;

    FetchWalk(ObjectReader reader, MemoryClaim memory) {
        super(reader);
        this.memory = memory;
    }

    /** The request's claim. The reader takes memory for commits and for the pack's objects, and callers must take it for the rest. */
    MemoryClaim memory() {
        return memory;
    }

    private static final class DatedCommit extends RevCommit {

        private boolean dated;
        private long date;

        DatedCommit(AnyObjectId id) {
            super(id);
        }
    }

    @Override
    protected RevCommit createCommit(AnyObjectId id) {
        return new DatedCommit(id);
    }

    /** Peels the objects, and returns those that turn out to be commits. */
    List<RevCommit> commitsOf(Collection<? extends AnyObjectId> objects) throws IOException {
        List<RevCommit> commits = new ArrayList<>();
        for (AnyObjectId object : objects) {
            if (peel(parseAny(object)) instanceof RevCommit commit) {
                commits.add(commit);
            }
        }
        return commits;
    }

    List<RevCommit> parents(RevCommit commit) throws IOException {
        parseHeaders(commit);
        return List.of(commit.getParents());
    }

    /** Parses the commit, and returns its committer date in seconds. The number is unsigned: to Git, 1969 is later than any other year. */
    long date(RevCommit commit) throws IOException {
        DatedCommit known = (DatedCommit) commit;
        if (!known.dated) {
            parseBody(commit);
            known.date = CommitDates.of(commit.getRawBuffer());
            known.dated = true;
            commit.disposeBody();
        }
        return known.date;
    }

    boolean isOlder(RevCommit commit, long date) throws IOException {
        return Long.compareUnsigned(date(commit), date) < 0;
    }
}
