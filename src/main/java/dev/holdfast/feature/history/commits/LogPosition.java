package dev.holdfast.feature.history.commits;

import dev.holdfast.platform.http.Page;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.AbbreviatedObjectId;

/**
 * Where a page of the log begins: after so many steps of the {@link LogWalk}. The checkpoint saves taking the earlier steps again.
 */
record LogPosition(long steps, Checkpoint checkpoint) {
    /** The bytes of a commit's ID that a checkpoint keeps. Git's own history has up to 190 commits in the queue, and this lets them fit. */
    private static final int ID_BYTES = 5;

    static final int ID_DIGITS = 2 * ID_BYTES;

    private static final Pattern FORM = Pattern.compile("(\\d{1,18}),(\\d{1,18}),([\\w-]*),([\\w-]*)");

    /** A {@link LogWalk.State} that any replica can read. */
    record Checkpoint(long steps, List<AbbreviatedObjectId> queue, List<AbbreviatedObjectId> passed) {
        static final Checkpoint START = new Checkpoint(0, List.of(), List.of());
    }

    /** The empty text stands for the first page. */
    static LogPosition parse(String text) {
        if (text.isEmpty()) {
            return new LogPosition(0, Checkpoint.START);
        }
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw Page.badCursor();
        }
        long steps = Long.parseLong(parts.group(1));
        Checkpoint checkpoint =
                new Checkpoint(Long.parseLong(parts.group(2)), decode(parts.group(3)), decode(parts.group(4)));
        if (checkpoint.steps() > steps) {
            throw Page.badCursor();
        }
        return new LogPosition(steps, checkpoint);
    }

    /** The most commits that a position of this length can name. */
    static int capacity(int characters) {
        int numbersAndCommas = 32;
        return (characters - numbersAndCommas) * 3 / 4 / ID_BYTES;
    }

    @Override
    public String toString() {
        return steps + "," + checkpoint.steps() + "," + encode(checkpoint.queue()) + "," + encode(checkpoint.passed());
    }

    private static String encode(List<AbbreviatedObjectId> ids) {
        StringBuilder digits = new StringBuilder();
        ids.forEach(id -> digits.append(id.name()));
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(HexFormat.of().parseHex(digits));
    }

    private static List<AbbreviatedObjectId> decode(String text) {
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(text);
            List<AbbreviatedObjectId> ids = new ArrayList<>();
            for (int start = 0; start < bytes.length; start += ID_BYTES) {
                ids.add(AbbreviatedObjectId.fromString(HexFormat.of().formatHex(bytes, start, start + ID_BYTES)));
            }
            return ids;
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw Page.badCursor();
        }
    }
}
