package dev.holdfast.feature.editing;

import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.CommitBuilder;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;

/**
 * The people and the message of a new commit, checked. Their dates are fixed when the request arrives.
 *
 * @param message ends with a newline
 */
public record CommitDetails(Person author, Person committer, String message) {
    /** Inserts the commit. */
    public ObjectId write(ObjectInserter inserter, AnyObjectId tree, List<ObjectId> parents) throws IOException {
        CommitBuilder commit = new CommitBuilder();
        commit.setTreeId(tree);
        commit.setParentIds(parents);
        commit.setAuthor(author.ident());
        commit.setCommitter(committer.ident());
        commit.setMessage(message);
        return inserter.insert(commit);
    }
}
