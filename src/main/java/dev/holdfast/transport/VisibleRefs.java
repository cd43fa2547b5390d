package dev.holdfast.transport;

import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Target;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.SymbolicRef;

/** The refs that clients are shown. HEAD follows the catalog, and keep-around refs are never among them. */
record VisibleRefs(NavigableMap<String, Ref> refs, String defaultBranch) {
    static VisibleRefs of(LocalReplica replica, Target target) throws IOException {
        return new VisibleRefs(replica.refs().visible(), Constants.R_HEADS + target.defaultBranch());
    }

    /** Empty while the default branch does not exist. */
    Optional<Ref> head() {
        return Optional.ofNullable(refs.get(defaultBranch)).map(branch -> new SymbolicRef(Constants.HEAD, branch));
    }

    Map<String, Ref> withHead() {
        Map<String, Ref> all = new LinkedHashMap<>();
        head().ifPresent(head -> all.put(Constants.HEAD, head));
        all.putAll(refs);
        return all;
    }

    Stream<Ref> startingWith(String prefix) {
        return refs.tailMap(prefix, true).values().stream()
                .takeWhile(ref -> ref.getName().startsWith(prefix));
    }
}
