package dev.holdfast.feature.merging;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The refusal of a merge that has conflicts. It lists only the first ones if there are many, and says so. */
final class ConflictReport {
    private static final int MAX_CONFLICTS = 1000;
    private static final int MAX_PATH_CHARS = 256 << 10;
    private static final int MAX_BLOB_BYTES = 4 << 20;

    private ConflictReport() {}

    /** @param rebased the commit at which a rebase has stopped */
    static Problem of(
            ReadContext read, List<Conflict> conflicts, Sha target, @Nullable ObjectId rebased, boolean hadResolutions)
            throws IOException {
        int listed = listable(conflicts);
        String what = rebased == null ? "The merge" : "The rebase of commit " + rebased.name();
        String paths = conflicts.size() == 1 ? "1 path" : conflicts.size() + " paths";
        String cut = listed < conflicts.size() ? " Only the first " + listed + " are listed." : "";
        String remedy = hadResolutions
                ? " Each lacks a resolution, would keep its markers, or is not the conflict that was expected."
                : " Send resolutions for them, or resolve them with git.";
        List<Sha> unstored = unstored(read, conflicts.subList(0, listed));
        Map<String, String> blobs = contents(read, unstored);
        String omitted = blobs.size() < unstored.size()
                ? " Some versions that the merge made do not fit in the 4 MiB of unstored_blobs. Resolve the other conflicts first, or use git."
                : "";
        return ErrorCode.MERGE_CONFLICT
                .because(what + " has conflicts in " + paths + "." + cut + remedy + omitted + " Nothing was changed.")
                .with("conflicts", List.copyOf(conflicts.subList(0, listed)))
                .with("unstored_blobs", blobs)
                .with("actual_sha", target);
    }

    /** The versions that only the merge has, such as the result of an earlier commit of a rebase. */
    private static List<Sha> unstored(ReadContext read, List<Conflict> conflicts) throws IOException {
        List<Sha> drafts = conflicts.stream()
                .flatMap(conflict -> Stream.of(conflict.oursSha(), conflict.oursOldSha(), conflict.baseSha()))
                .filter(sha -> sha != null && read.drafts().isDraft(sha.objectId()))
                .toList();
        return read.replica().objects().unindexed(drafts);
    }

    /** Those of the blobs that fit, in Base64, by their SHAs. */
    private static Map<String, String> contents(ReadContext read, List<Sha> blobs) throws IOException {
        Map<String, String> contents = new LinkedHashMap<>();
        int room = MAX_BLOB_BYTES;
        for (Sha blob : blobs) {
            byte[] content = read.reader().open(blob.objectId()).getCachedBytes();
            if (content.length <= room) {
                room -= content.length;
                read.memory().take(2L * content.length);
                contents.put(blob.hex(), Base64.getEncoder().encodeToString(content));
            }
        }
        return contents;
    }

    private static int listable(List<Conflict> conflicts) {
        int listed = 0;
        long chars = 0;
        for (Conflict conflict : conflicts) {
            chars += conflict.path().length() + conflict.encodedPath().length();
            if (listed == MAX_CONFLICTS || chars > MAX_PATH_CHARS) {
                break;
            }
            listed++;
        }
        return listed;
    }
}
