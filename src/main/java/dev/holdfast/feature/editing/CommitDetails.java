package dev.holdfast.feature.editing;

import dev.holdfast.platform.errors.Input;
import org.jspecify.annotations.Nullable;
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
    /** The reads show a message of this size whole, with its newline. */
    private static final int MAX_MESSAGE_BYTES = (256 << 10) - 1;

    /** Checks the request's fields of these names. Without a committer, the author is the committer too, at the same date. */
    public static CommitDetails check(
            @Nullable String message, @Nullable PersonInput author, @Nullable PersonInput committer) {
        String text = checkMessage(message);
        Person by = Input.required("author", author).check("author");
        return new CommitDetails(by, committer == null ? by : committer.check("committer"), text);
    }

    /** Checks the field {@code message} of a commit or a tag. As {@code git commit-tree -m} does, it only adds a missing last newline. */
    public static String checkMessage(@Nullable String message) {
        String text = Input.text("message", message, MAX_MESSAGE_BYTES);
        if (text.isBlank()) {
            throw Input.invalid("message", "must not be blank");
        }
        return text.endsWith("\n") ? text : text + "\n";
    }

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
