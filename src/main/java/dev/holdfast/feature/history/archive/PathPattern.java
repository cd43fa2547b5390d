package dev.holdfast.feature.history.archive;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The pattern of a line in {@code .gitattributes}, with one character for each byte. Matching only ever goes back to the latest star, so
 * its time is at most the product of the two lengths.
 *
 * @param names one glob for each name of the path, or {@code **} for any number of names
 * @param nameOnly whether the pattern has no slash, and so is for the last name of a path at any depth
 */
record PathPattern(List<String> names, boolean nameOnly, boolean directoriesOnly) {
    private static final String ANY_NAMES = "**";
    private static final int NO_MATCH = -1;

    /** One member of a class in brackets: a named class, a character or a range. */
    private static final Pattern MEMBER =
            Pattern.compile("\\[:([a-z]*+):]|\\\\?+(.)(?:-(?!])\\\\?+(.))?", Pattern.DOTALL);

    /** Pairs of first and last characters. */
    private static final Map<String, String> NAMED_CLASSES = Map.ofEntries(
            Map.entry("alnum", "09AZaz"),
            Map.entry("alpha", "AZaz"),
            Map.entry("blank", "  \t\t"),
            Map.entry("cntrl", "\0\037\177\177"),
            Map.entry("digit", "09"),
            Map.entry("graph", "!~"),
            Map.entry("lower", "az"),
            Map.entry("print", " ~"),
            Map.entry("punct", "!/:@[`{~"),
            Map.entry("space", "  \t\n\r\r"),
            Map.entry("upper", "AZ"),
            Map.entry("xdigit", "09AFaf"));

    static PathPattern parse(String text) {
        boolean directoriesOnly = text.endsWith("/");
        String path = directoriesOnly ? text.substring(0, text.length() - 1) : text;
        // Stars at the end match what is inside a directory, but not the directory itself.
        String rooted = (path.endsWith("/" + ANY_NAMES) ? path + "/*" : path).substring(path.startsWith("/") ? 1 : 0);
        return new PathPattern(List.of(rooted.split("/", -1)), !path.contains("/"), directoriesOnly);
    }

    /** The path's names begin below the directory that holds the pattern. */
    boolean matches(String[] path, boolean isDirectory) {
        if (directoriesOnly && !isDirectory) {
            return false;
        }
        if (nameOnly) {
            return matchesName(names.get(0), path[path.length - 1]);
        }
        int next = 0;
        int afterStar = NO_MATCH;
        int starEnd = 0;
        for (int at = 0; at < path.length; ) {
            if (next < names.size() && names.get(next).equals(ANY_NAMES)) {
                afterStar = ++next;
                starEnd = at;
            } else if (next < names.size() && matchesName(names.get(next), path[at])) {
                next++;
                at++;
            } else if (afterStar == NO_MATCH) {
                return false;
            } else {
                next = afterStar;
                at = ++starEnd;
            }
        }
        return next == names.size();
    }

    private static boolean matchesName(String glob, String name) {
        int next = 0;
        int afterStar = NO_MATCH;
        int starEnd = 0;
        for (int at = 0; at < name.length(); ) {
            if (next < glob.length() && glob.charAt(next) == '*') {
                afterStar = ++next;
                starEnd = at;
                continue;
            }
            next = next < glob.length() ? afterCharacter(glob, next, name.charAt(at++)) : NO_MATCH;
            if (next == NO_MATCH) {
                if (afterStar == NO_MATCH) {
                    return false;
                }
                next = afterStar;
                at = ++starEnd;
            }
        }
        while (next < glob.length() && glob.charAt(next) == '*') {
            next++;
        }
        return next == glob.length();
    }

    /** Where the glob goes on, if what it has at this place matches the character. */
    private static int afterCharacter(String glob, int at, char c) {
        return switch (glob.charAt(at)) {
            case '?' -> at + 1;
            case '[' -> afterClass(glob, at + 1, c);
            case '\\' -> at + 1 < glob.length() && glob.charAt(at + 1) == c ? at + 2 : NO_MATCH;
            default -> glob.charAt(at) == c ? at + 1 : NO_MATCH;
        };
    }

    private static int afterClass(String glob, int start, char c) {
        boolean negated = glob.startsWith("!", start) || glob.startsWith("^", start);
        boolean found = false;
        Matcher member = MEMBER.matcher(glob);
        int at = negated ? start + 1 : start;
        do {
            if (!member.region(at, glob.length()).lookingAt()) {
                return NO_MATCH;
            }
            String ranges = member.group(1) != null
                    ? NAMED_CLASSES.getOrDefault(member.group(1), "")
                    : member.group(2) + member.group(member.group(3) == null ? 2 : 3);
            for (int i = 0; i < ranges.length(); i += 2) {
                found |= ranges.charAt(i) <= c && c <= ranges.charAt(i + 1);
            }
            at = member.end();
        } while (!glob.startsWith("]", at));
        return found != negated ? at + 1 : NO_MATCH;
    }
}
