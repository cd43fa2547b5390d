package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * The rules of {@code .gitattributes} that hold in one directory: those of its own file, and then those of the directories above. JGit's
 * rules are not used, because a pushed pattern such as {@code *a*a*a*a*a*a*b} makes them backtrack for hours, and nothing can stop them.
 */
final class Attributes {
    /** The states of an attribute that has no value. No value can hold a space. */
    static final String SET = "is set";

    static final String UNSET = "is unset";
    private static final String UNSPECIFIED = "is unspecified";

    /** Rules that have none of these, and no macro, are dropped. */
    private static final Set<String> USED = Set.of("export-ignore", "export-subst", "ident", "eol", "text", "crlf");

    private static final TreePath FILE = new TreePath(Constants.DOT_GIT_ATTRIBUTES);
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final int MEMORY_PER_BYTE = 64;

    /** Git ignores a line of this length or more. */
    private static final int LONG_LINE = 2048;

    private static final String MACRO = "[attr]";

    /** A pattern, which may be quoted, and its attributes. */
    private static final Pattern LINE =
            Pattern.compile("[ \\t\\r]*+(?!#)(\"(?:[^\"\\\\]++|\\\\.)*+\"|[^ \\t\\r]++)(.*)", Pattern.DOTALL);

    private static final Pattern ASSIGNMENT = Pattern.compile("([-!]?)([\\w.][-\\w.]*+)(?:=(.*))?", Pattern.DOTALL);

    private final ReadContext read;
    private final @Nullable Attributes parent;
    private final String directory;
    private final Map<String, List<Assignment>> macros;
    private final List<Rule> rules = new ArrayList<>();
    private long claimed;

    private record Assignment(String attribute, String state) {}

    private record Rule(PathPattern pattern, List<Assignment> assignments) {}

    private Attributes(ReadContext read, @Nullable Attributes parent, String directory) {
        this.read = read;
        this.parent = parent;
        this.directory = directory;
        this.macros = parent == null ? new HashMap<>(Map.of("binary", assignments("-text"))) : parent.macros;
    }

    static Attributes ofRoot(ReadContext read, ObjectId tree) throws IOException {
        return new Attributes(read, null, "").load(tree);
    }

    /** The rules for a subdirectory, whose path ends with a slash. */
    Attributes below(String subdirectory, ObjectId tree) throws IOException {
        return new Attributes(read, this, subdirectory).load(tree);
    }

    /** The memory that was claimed for this directory's own rules. The caller gives it back. */
    long claimed() {
        return claimed;
    }

    /** The states of the attributes of an entry in this directory. The last rule of the nearest file wins. */
    Map<String, String> of(String path, boolean isDirectory) {
        Map<String, String> states = new HashMap<>();
        for (Attributes file = this; file != null; file = file.parent) {
            if (!file.rules.isEmpty()) {
                file.assign(path.substring(file.directory.length()).split("/", -1), isDirectory, states);
            }
        }
        return states;
    }

    private void assign(String[] path, boolean isDirectory, Map<String, String> states) {
        Deque<Assignment> pending = new ArrayDeque<>();
        for (int i = rules.size() - 1; i >= 0; i--) {
            read.checkLimit();
            if (rules.get(i).pattern().matches(path, isDirectory)) {
                pending.addAll(rules.get(i).assignments());
            }
            while (!pending.isEmpty()) {
                Assignment next = pending.removeLast();
                if (states.putIfAbsent(next.attribute(), next.state()) == null
                        && next.state().equals(SET)) {
                    pending.addAll(macros.getOrDefault(next.attribute(), List.of()));
                }
            }
        }
    }

    private Attributes load(ObjectId tree) throws IOException {
        Optional<Trees.Entry> file = Trees.find(read.reader(), tree, FILE)
                .filter(entry -> entry.mode().getObjectType() == Constants.OBJ_BLOB);
        if (file.isPresent()) {
            long size = read.reader().getObjectSize(file.get().id(), Constants.OBJ_BLOB);
            if (size > MAX_FILE_BYTES) {
                throw ErrorCode.TOO_LARGE.because(
                        new TreePath(directory).text() + FILE.text() + " is over 1 MiB. Fetch the commit with git.");
            }
            claimed = MEMORY_PER_BYTE * size;
            read.memory().take(claimed);
            String text = new String(
                    read.reader().open(file.get().id(), Constants.OBJ_BLOB).getCachedBytes(), ISO_8859_1);
            for (String line : text.split("\n", -1)) {
                parse(line);
            }
            rules.removeIf(rule -> rule.assignments().stream()
                    .map(Assignment::attribute)
                    .noneMatch(attribute -> USED.contains(attribute) || macros.containsKey(attribute)));
        }
        return this;
    }

    private void parse(String line) {
        Matcher parts = LINE.matcher(line);
        if (line.length() >= LONG_LINE || !parts.matches()) {
            return;
        }
        String pattern = unquoted(parts.group(1));
        List<Assignment> assignments = assignments(parts.group(2));
        if (pattern.startsWith(MACRO) && pattern.length() > MACRO.length()) {
            if (parent == null) {
                macros.put(pattern.substring(MACRO.length()), assignments);
            }
        } else if (!pattern.startsWith("!") && !assignments.isEmpty()) {
            rules.add(new Rule(PathPattern.parse(pattern), assignments));
        }
    }

    /** As in Git, one malformed name voids the whole line. */
    private static List<Assignment> assignments(String text) {
        List<Assignment> assignments = new ArrayList<>();
        for (String word : text.split("[ \t\r]+", -1)) {
            Matcher parts = ASSIGNMENT.matcher(word);
            if (parts.matches()) {
                String state = switch (parts.group(1)) {
                    case "-" -> UNSET;
                    case "!" -> UNSPECIFIED;
                    default -> parts.group(3) == null ? SET : parts.group(3);
                };
                assignments.add(new Assignment(parts.group(2), state));
            } else if (!word.isEmpty()) {
                return List.of();
            }
        }
        return assignments;
    }

    /** Undoes Git's quoting, whose escapes Java's string literals have too. */
    private static String unquoted(String pattern) {
        if (pattern.length() < 2 || !pattern.startsWith("\"") || !pattern.endsWith("\"")) {
            return pattern;
        }
        try {
            return pattern.substring(1, pattern.length() - 1).translateEscapes();
        } catch (IllegalArgumentException malformed) {
            return pattern;
        }
    }
}
