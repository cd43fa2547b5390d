package dev.holdfast.feature.history.branches;

import dev.holdfast.store.refs.RefsTable;
import org.eclipse.jgit.lib.Constants;

/** Branches or tags. */
public enum RefKind {
    BRANCH(Constants.R_HEADS),
    TAG(Constants.R_TAGS);

    private final String namespace;

    RefKind(String namespace) {
        this.namespace = namespace;
    }

    String fullName(String shortName) {
        return namespace + shortName;
    }

    String shortName(RefsTable.Ref ref) {
        return ref.name().value().substring(namespace.length());
    }
}
