package dev.holdfast.disk.receive;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A file name that has a meaning to Git in a checkout, with the other spellings that open the same file on macOS or Windows. JGit's checks
 * for those systems miss some spellings, and refuse legal names such as {@code aux}.
 */
enum SpecialName {
    DOT_GIT(onHfs(".git"), SpecialName.AFTER_BACKSLASH + "(?:\\.git|git~1)[. ]*+(?:\\z|[:\\\\])"),
    GITMODULES(onHfs(".gitmodules"), SpecialName.AFTER_BACKSLASH + onNtfs("gitmodules", "gi7eba")),
    GITATTRIBUTES(onHfs(".gitattributes"), "^" + onNtfs("gitattributes", "gi7d29"));

    private static final String INVISIBLE = "[\\x{200c}-\\x{200f}\\x{202a}-\\x{202e}\\x{206a}-\\x{206f}\\x{feff}]*+";

    /** On Windows, a backslash in a name separates directories. */
    private static final String AFTER_BACKSLASH = "(?:^|\\\\)";

    private final Pattern spellings;

    SpecialName(String onHfs, String onNtfs) {
        this.spellings = Pattern.compile(onHfs + "|" + onNtfs, Pattern.CASE_INSENSITIVE);
    }

    /** A quick test that rules out nearly all names of a tree before they are decoded. */
    static boolean isPossible(byte[] path, int start, int end) {
        // Every character that HFS+ ignores begins with one of these two bytes.
        if (path[start] == '.' || path[start] == (byte) 0xe2 || path[start] == (byte) 0xef) {
            return true;
        }
        for (int i = start; i < end; i++) {
            if (path[i] == '~' || path[i] == '\\') {
                return true;
            }
        }
        return false;
    }

    /** Whether the name is a spelling of this one. The caller decodes it from UTF-8, with U+FFFD for malformed bytes. */
    boolean isSpelled(String name) {
        return spellings.matcher(name).find();
    }

    /** HFS+ ignores some invisible characters. Git takes a malformed character for the end of the name. */
    private static String onHfs(String name) {
        return name.chars()
                .mapToObj(letter -> INVISIBLE + "[" + (char) letter + "]")
                .collect(Collectors.joining("", "^", INVISIBLE + "(?:\\z|[\\x{fffd}-\\x{ffff}])"));
    }

    /**
     * NTFS ignores dots and spaces at the end, and a colon begins the name of a stream of the same file. A file also has a short
     * name of eight characters: its first six letters with ~1 to ~4, or else the start of a hashed name with any number.
     */
    private static String onNtfs(String name, String hashed) {
        String hashedShortNames = IntStream.rangeClosed(0, 6)
                .mapToObj(length -> hashed.substring(0, length) + "~[1-9][0-9]{" + (6 - length) + "}")
                .collect(Collectors.joining("|"));
        return "(?:\\." + name + "|" + name.substring(0, 6) + "~[1-4]|" + hashedShortNames + ")[. ]*+(?:\\z|:)";
    }
}
