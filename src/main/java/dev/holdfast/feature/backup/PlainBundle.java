package dev.holdfast.feature.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.backup.staging.ForeignRefs;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a bundle that Git made, of version 2 or 3. It is foreign, so it is checked as a push is. JGit's reader cannot be used, since it
 * knows only version 2, and stores the pack itself.
 *
 * <p>A backup whose first entry is damaged ends up here too. That entry's name is not below {@code refs/}, so the file is refused.
 */
final class PlainBundle {
    private static final Pattern ENTRY = Pattern.compile("([0-9a-f]{40}) (.+)", Pattern.DOTALL);

    /** {@code git bundle create --all} lists these besides the refs. */
    private static final Pattern WORKTREE_HEAD = Pattern.compile("(main-worktree|worktrees/[^/]+)/HEAD");

    private PlainBundle() {}

    /** Blocks. Stores the bundle's objects in the replica, and returns its checked refs. */
    static ForeignRefs unpack(InputStream bundle, Quarantine quarantine, OpenReplica replica, MemoryClaim memory)
            throws IOException {
        try {
            ForeignRefs refs = readHeader(bundle, memory);
            quarantine.admit(replica, bundle, PackOrigin.CLIENT);
            BackupFile.requireEnd(bundle);
            refs.check(replica.objects());
            return refs;
        } catch (Problem problem) {
            throw BackupFile.isFromInnerCheck(problem)
                    ? refused("it is damaged, or a push of it would be refused (" + problem.detail() + ")")
                    : problem;
        }
    }

    private static ForeignRefs readHeader(InputStream in, MemoryClaim memory) throws IOException {
        String signature = new String(in.readNBytes(BackupFile.SIGNATURE.length() + 1), UTF_8);
        if (!signature.matches("# v[23] git bundle\n")) {
            throw BackupFile.refused(
                    "it does not begin as a Git bundle does. Send the file as it is, with curl --data-binary");
        }
        ForeignRefs refs = new ForeignRefs(memory);
        for (String line = BackupFile.requireLine(in); !line.isEmpty(); line = BackupFile.requireLine(in)) {
            Matcher entry = ENTRY.matcher(line);
            if (!entry.matches()) {
                requireHarmless(line);
            } else if (!WORKTREE_HEAD.matcher(entry.group(2)).matches()) {
                refs.add(entry.group(2), new Sha(entry.group(1)));
            }
        }
        refs.ensureBranch();
        return refs;
    }

    /** Checks a line that is not a ref. */
    private static void requireHarmless(String line) {
        if (line.startsWith("-")) {
            throw refused(
                    "it has prerequisites, so it lacks a part of its history. Make it with git bundle create <file> --all");
        }
        if (line.startsWith("@filter")) {
            throw refused("it was made with a filter, so it lacks some objects. Make it without --filter");
        }
        if (line.equals("@object-format=sha256")) {
            throw refused("its objects are named by SHA-256, and Holdfast stores only SHA-1 repositories");
        }
        if (!line.equals("@object-format=sha1")) {
            throw refused("its header has a line that is neither a ref nor a known capability");
        }
    }

    private static Problem refused(String why) {
        return Input.invalid("body", "is a Git bundle that cannot be restored: " + why);
    }
}
