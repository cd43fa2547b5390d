package dev.holdfast.feature.git.protocol;

import org.jspecify.annotations.Nullable;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/** The refs that clients are shown. Keep-around refs and hidden refs are never among them, and HEAD points at the catalog's default branch. */
public final class VisibleRefs {
    private final NavigableMap<String, Ref> refs;
    private final String defaultBranch;
    private final HiddenRefs hidden;

    private VisibleRefs(NavigableMap<String, Ref> refs, String defaultBranch, HiddenRefs hidden) {
        this.refs = refs;
        this.defaultBranch = defaultBranch;
        this.hidden = hidden;
    }

    public static VisibleRefs of(OpenReplica replica, ReplicaTarget target, @Nullable HiddenRefs hidden)
            throws IOException {
        String defaultBranch = Constants.R_HEADS + target.defaultBranch();
        return new VisibleRefs(replica.refs().visible(), defaultBranch, hidden == null ? HiddenRefs.NONE : hidden);
    }

    public String defaultBranch() {
        return defaultBranch;
    }

    /** Whether the default branch has yet to be created. Of a hidden one, not even that is told. */
    public boolean headIsUnborn() {
        return !refs.containsKey(defaultBranch) && !hidden.hides(defaultBranch);
    }

    /** Empty while the default branch does not exist, or is hidden. */
    public Optional<Ref> head() {
        return find(defaultBranch).map(branch -> new SymbolicRef(Constants.HEAD, branch));
    }

    List<Ref> withHead() {
        return Stream.concat(head().stream(), all()).toList();
    }

    public Stream<Ref> all() {
        return startingWith("");
    }

    /** The object that a full SHA or a ref names. A ref's name may be as short as Git allows, such as {@code v1} or {@code heads/main}. */
    public ObjectId resolve(String name) throws RefusedFetch {
        if (ObjectId.isId(name)) {
            return ObjectId.fromString(name);
        }
        List<Ref> matches = Stream.of(
                        "%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD")
                .map(rule -> rule.formatted(name))
                .flatMap(full -> find(full.equals(Constants.HEAD) ? defaultBranch : full).stream())
                .toList();
        if (matches.size() != 1) {
            throw new RefusedFetch(
                    "'" + name + (matches.isEmpty() ? "' is not a ref" : "' is ambiguous: give the ref's full name"));
        }
        return matches.get(0).getObjectId();
    }

    public Stream<Ref> startingWith(String prefix) {
        return refs.tailMap(prefix, true).values().stream()
                .takeWhile(ref -> ref.getName().startsWith(prefix))
                .filter(ref -> !hidden.hides(ref.getName()));
    }

    private Optional<Ref> find(String name) {
        return Optional.ofNullable(refs.get(name)).filter(ref -> !hidden.hides(name));
    }
}
