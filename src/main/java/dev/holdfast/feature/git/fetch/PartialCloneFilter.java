package dev.holdfast.feature.git.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.git.protocol.RefusedFetch;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;

/**
 * The {@code --filter} options of a partial clone. An object that the client asks for by SHA is sent whatever the filter says.
 *
 * @param types the types of object that are sent
 * @param blobLimit a file is sent if it is smaller than this
 * @param treeDepth a tree or file is sent if its depth is less than this. A commit's tree is at depth 0
 * @param sparse the names of blobs with sparse-checkout patterns. A file is sent if each of them selects it
 */
record PartialCloneFilter(Set<String> types, long blobLimit, long treeDepth, List<String> sparse) {
    static final long UNLIMITED = Long.MAX_VALUE;

    private static final Set<String> ALL_TYPES =
            Set.of(Constants.TYPE_COMMIT, Constants.TYPE_TREE, Constants.TYPE_BLOB, Constants.TYPE_TAG);
    private static final Pattern NUMBER = Pattern.compile("(\\d{1,19})([kmg]?)");
    private static final int MAX_NESTING = 8;
    private static final int MAX_SPARSE = 8;

    static final PartialCloneFilter NONE = new PartialCloneFilter(ALL_TYPES, UNLIMITED, UNLIMITED, List.of());

    static PartialCloneFilter parse(String spec) throws RefusedFetch {
        try {
            return parse(spec, 0);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new RefusedFetch("invalid filter '" + spec + "': use blob:none, blob:limit=<size>, tree:<depth>, "
                    + "object:type=<type> or sparse:oid=<blob>");
        }
    }

    /** The filter that lets through what passes both. */
    PartialCloneFilter and(PartialCloneFilter other) throws RefusedFetch {
        if (sparse.size() + other.sparse.size() > MAX_SPARSE) {
            throw new RefusedFetch("at most " + MAX_SPARSE + " sparse filters can be combined");
        }
        return new PartialCloneFilter(
                types.stream().filter(other.types::contains).collect(Collectors.toSet()),
                Math.min(blobLimit, other.blobLimit),
                Math.min(treeDepth, other.treeDepth),
                Stream.concat(sparse.stream(), other.sparse.stream()).toList());
    }

    /** Whether the filter leaves out nothing but files, and those only for their size. JGit can apply such a filter. */
    boolean isBySizeAlone() {
        return types.equals(ALL_TYPES) && treeDepth == UNLIMITED && sparse.isEmpty();
    }

    private static PartialCloneFilter parse(String spec, int nesting) throws RefusedFetch {
        String value = spec.substring(spec.indexOf('=') + 1);
        if (spec.equals("blob:none")) {
            return new PartialCloneFilter(ALL_TYPES, 0, UNLIMITED, List.of());
        } else if (spec.startsWith("blob:limit=")) {
            return new PartialCloneFilter(ALL_TYPES, number(value), UNLIMITED, List.of());
        } else if (spec.startsWith("tree:")) {
            return new PartialCloneFilter(ALL_TYPES, UNLIMITED, number(spec.substring("tree:".length())), List.of());
        } else if (spec.startsWith("object:type=") && ALL_TYPES.contains(value)) {
            return new PartialCloneFilter(Set.of(value), UNLIMITED, UNLIMITED, List.of());
        } else if (spec.startsWith("sparse:oid=")) {
            return new PartialCloneFilter(ALL_TYPES, UNLIMITED, UNLIMITED, List.of(value));
        } else if (spec.startsWith("combine:") && !spec.equals("combine:") && nesting < MAX_NESTING) {
            PartialCloneFilter all = NONE;
            for (String part : spec.substring("combine:".length()).split("\\+", -1)) {
                all = part.isEmpty() ? all : all.and(parse(URLDecoder.decode(part, UTF_8), nesting + 1));
            }
            return all;
        }
        throw new IllegalArgumentException(spec);
    }

    private static long number(String text) {
        Matcher number = NUMBER.matcher(text.toLowerCase(Locale.ROOT));
        if (!number.matches()) {
            throw new IllegalArgumentException(text);
        }
        int unit = List.of("", "k", "m", "g").indexOf(number.group(2));
        return Math.multiplyExact(Long.parseLong(number.group(1)), 1L << (10 * unit));
    }
}
