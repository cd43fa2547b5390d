package dev.holdfast.disk.graph;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.util.RawParseUtils;

/** Committer dates as Git reads them: unsigned seconds in 64 bits, so 1969 is later than any other year. JGit's overflow in 2038. */
public final class CommitDates {
    private static final Pattern SECONDS = Pattern.compile("\\s*(-?)(\\d+)");

    private CommitDates() {}

    /** As in Git, an unreadable date is 0, and a date that overflows is the largest value. */
    public static long of(byte[] commit) {
        int start = RawParseUtils.committer(commit, 0);
        if (start < 0) {
            return 0;
        }
        String line = new String(commit, start, RawParseUtils.nextLF(commit, start) - start, ISO_8859_1);
        Matcher seconds = SECONDS.matcher(line).region(line.lastIndexOf('>') + 1, line.length());
        if (!seconds.lookingAt()) {
            return 0;
        }
        try {
            long magnitude = Long.parseUnsignedLong(seconds.group(2));
            return seconds.group(1).isEmpty() ? magnitude : -magnitude;
        } catch (NumberFormatException tooLarge) {
            return -1;
        }
    }
}
