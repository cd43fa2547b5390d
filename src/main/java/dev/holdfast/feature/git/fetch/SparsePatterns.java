package dev.holdfast.feature.git.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.git.protocol.RefusedFetch;
import dev.holdfast.feature.git.protocol.VisibleRefs;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.InvalidPatternException;
import org.eclipse.jgit.ignore.FastIgnoreRule;
import org.eclipse.jgit.ignore.IgnoreNode;
import org.eclipse.jgit.ignore.internal.PathMatcher;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** The patterns of a {@code sparse:oid} filter. They are written as in {@code .gitignore}, and lie in a file of the repository. */
record SparsePatterns(IgnoreNode patterns) {
    private static final int MAX_BYTES = 1 << 20;

    /** A ref or a SHA, and then steps to a parent and a path, as in {@code main~2:dir/file}. */
    private static final Pattern NAME = Pattern.compile("([^~^:]+)((?:[~^]\\d{0,6}){0,32}(?::.+)?)");

    /** JGit matches with regular expressions, whose time grows as a power of the number of wildcards. */
    private static final int MAX_WILDCARDS = 5;

    private static final Pattern WILDCARD = Pattern.compile("\\*+");

    static List<SparsePatterns> load(List<String> names, OpenReplica replica, VisibleRefs refs) throws IOException {
        List<SparsePatterns> lists = new ArrayList<>();
        for (String name : names) {
            List<FastIgnoreRule> rules = new ArrayList<>();
            for (String line : read(name, replica, refs).lines().toList()) {
                if (!line.isBlank() && !line.startsWith("#") && isValid(name, line)) {
                    rules.add(new FastIgnoreRule(line));
                }
            }
            lists.add(new SparsePatterns(new IgnoreNode(rules)));
        }
        return lists;
    }

    /** A path that no pattern matches is selected if its directory is. */
    boolean selects(String path, boolean directory, boolean directorySelected) {
        return Objects.requireNonNullElse(patterns.checkIgnored(path, directory), directorySelected);
    }

    /** To Git, a malformed pattern matches nothing. JGit would log it as an error. */
    private static boolean isValid(String name, String pattern) throws RefusedFetch {
        if (WILDCARD.matcher(pattern).results().count() > MAX_WILDCARDS) {
            throw refused(name, "has a pattern with more than " + MAX_WILDCARDS + " wildcards");
        }
        try {
            PathMatcher.createPathMatcher(pattern, FastIgnoreRule.PATH_SEPARATOR, false);
            return true;
        } catch (InvalidPatternException e) {
            return false;
        }
    }

    private static String read(String name, OpenReplica replica, VisibleRefs refs) throws IOException {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches()) {
            throw refused(name, "must be a SHA or <ref>:<path>");
        }
        // JGit would also resolve a keep-around ref, which clients must not see. So JGit is given only a SHA.
        ObjectId start = refs.resolve(parts.group(1));
        try (ObjectReader reader = replica.objects().reader()) {
            boolean exists = replica.objects().absent(List.of(Sha.of(start))).isEmpty();
            ObjectId file = exists ? replica.git().resolve(start.name() + parts.group(2)) : null;
            if (file == null) {
                throw refused(name, "does not exist");
            }
            ObjectLoader content = reader.open(file, Constants.OBJ_BLOB);
            if (content.getSize() > MAX_BYTES) {
                throw refused(name, "is larger than 1 MiB");
            }
            return new String(content.getCachedBytes(MAX_BYTES), UTF_8);
        } catch (IncorrectObjectTypeException | IllegalArgumentException e) {
            throw refused(name, "is not a file");
        }
    }

    private static RefusedFetch refused(String name, String complaint) {
        return new RefusedFetch("the sparse filter's blob '" + name + "' " + complaint);
    }
}
