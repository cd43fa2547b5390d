package dev.holdfast.feature.history.archive;

import dev.holdfast.feature.history.ObjectStart;
import java.io.IOException;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectLoader;

/** What {@code eol=crlf} does to a file in Git. JGit's streams guess differently which files are text. */
final class LineEnds {
    private static final Set<String> TEXT_STATES = Set.of(Attributes.SET, Attributes.UNSET, "auto", "input");

    private static final String PRINTABLE_CONTROLS = "\b\t\033\f";
    private static final String END_OF_FILE = "\032";

    private LineEnds() {}

    static boolean wantsCrlf(ArchiveEntry entry) {
        return "crlf".equals(entry.attributes().get("eol")) && !textState(entry).equals(Attributes.UNSET);
    }

    /** Whether the file's beginning already shows that it stays as it is. A large binary file can then be streamed. */
    static boolean leavesAsBinary(ArchiveEntry entry, ObjectLoader blob) throws IOException {
        return textState(entry).equals("auto") && ObjectStart.isBinary(blob);
    }

    /** The text has one character for each byte. */
    static String convert(ArchiveEntry entry, String text) {
        if (!wantsCrlf(entry) || (textState(entry).equals("auto") && !isPlainText(text))) {
            return text;
        }
        return text.replace("\r\n", "\n").replace("\n", "\r\n");
    }

    /** {@code crlf} is the older name of {@code text}. */
    private static String textState(ArchiveEntry entry) {
        String state = entry.attributes().getOrDefault("text", "");
        return TEXT_STATES.contains(state) ? state : entry.attributes().getOrDefault("crlf", "");
    }

    /** Without carriage returns or NULs, and with at most one control character for 128 others. */
    private static boolean isPlainText(String text) {
        long controls = text.chars()
                .filter(c -> c == 127 || (c < ' ' && c != '\n' && PRINTABLE_CONTROLS.indexOf(c) < 0))
                .count();
        long printable = text.chars().filter(c -> c != '\n').count() - controls;
        return text.indexOf('\r') < 0
                && text.indexOf(0) < 0
                && printable / 128 >= controls - (text.endsWith(END_OF_FILE) ? 1 : 0);
    }
}
