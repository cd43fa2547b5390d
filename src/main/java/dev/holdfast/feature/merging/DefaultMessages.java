package dev.holdfast.feature.merging;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Excerpt;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.jspecify.annotations.Nullable;

/** The messages of commits for which the caller has given none. */
final class DefaultMessages {
    private static final int MAX_LISTED_COMMITS = 100;
    private static final int MAX_LISTED_CHARS = 200;

    private DefaultMessages() {}

    static String ofMerge(MergeSource source, RefName branch) {
        return title("Merge", source, branch);
    }

    /** Lists the subjects of the squashed commits, oldest first. */
    static String ofSquash(ReadContext read, MergeSource source, RefName branch, int target) throws IOException {
        List<Integer> commits = CommitsBetween.withoutMerges(read, target, read.commit(source.commit()));
        StringBuilder message =
                new StringBuilder(title("Squash", source, branch)).append(commits.isEmpty() ? "" : "\n");
        for (int commit : commits.subList(0, Math.min(commits.size(), MAX_LISTED_COMMITS))) {
            String subject = subject(read, read.history().id(commit));
            message.append("* ").append(Excerpt.of(subject, MAX_LISTED_CHARS)).append('\n');
        }
        if (commits.size() > MAX_LISTED_COMMITS) {
            message.append("* and ").append(commits.size() - MAX_LISTED_COMMITS).append(" more\n");
        }
        return message.toString();
    }

    /** @param mainline the parent to which a merge commit is reverted, or null for another commit */
    static String ofRevert(ReadContext read, Sha commit, @Nullable ObjectId mainline) throws IOException {
        String ofMerge = mainline == null ? "" : ", reversing\nchanges made to " + mainline.name();
        return "Revert \"" + subject(read, commit.objectId()) + "\"\n\nThis reverts commit " + commit + ofMerge + ".\n";
    }

    private static String title(String verb, MergeSource source, RefName branch) {
        return verb + " " + describe(source) + " into " + Repository.shortenRefName(branch.value()) + "\n";
    }

    private static String describe(MergeSource source) {
        String ref = source.ref();
        if (ref != null && ref.startsWith(Constants.R_HEADS)) {
            return "branch '" + Repository.shortenRefName(ref) + "'";
        }
        if (ref != null && ref.startsWith(Constants.R_TAGS)) {
            return "tag '" + Repository.shortenRefName(ref) + "'";
        }
        return "commit '" + source.commit() + "'";
    }

    private static String subject(ReadContext read, ObjectId commit) throws IOException {
        String message = CommitView.read(read.reader(), commit).message();
        return message.lines().filter(line -> !line.isBlank()).findFirst().orElse("");
    }
}
