package dev.holdfast.feature.git.protocol;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/** The refs that clients are shown. Keep-around refs are never among them, and HEAD points at the catalog's default branch. */
public record VisibleRefs(NavigableMap<String, Ref> refs, String defaultBranch) {
    public static VisibleRefs of(OpenReplica replica, ReplicaTarget target) throws IOException {
        return new VisibleRefs(replica.refs().visible(), Constants.R_HEADS + target.defaultBranch());
    }

    /** Empty while the default branch does not exist. */
    public Optional<Ref> head() {
        return Optional.ofNullable(refs.get(defaultBranch)).map(branch -> new SymbolicRef(Constants.HEAD, branch));
    }

    List<Ref> withHead() {
        return Stream.concat(head().stream(), refs.values().stream()).toList();
    }

    /** The object that a full SHA or a ref names. A ref's name may be as short as Git allows, such as {@code v1} or {@code heads/main}. */
    public ObjectId resolve(String name) throws RefusedFetch {
        if (ObjectId.isId(name)) {
            return ObjectId.fromString(name);
        }
        List<Ref> matches = Stream.of(
                        "%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD")
                .map(rule -> rule.formatted(name))
                .map(full -> refs.get(full.equals(Constants.HEAD) ? defaultBranch : full))
                .filter(Objects::nonNull)
                .toList();
        if (matches.size() != 1) {
            throw new RefusedFetch(
                    "'" + name + (matches.isEmpty() ? "' is not a ref" : "' is ambiguous: give the ref's full name"));
        }
        return matches.get(0).getObjectId();
    }

    public Stream<Ref> startingWith(String prefix) {
        return refs.tailMap(prefix, true).values().stream()
                .takeWhile(ref -> ref.getName().startsWith(prefix));
    }
}
