package dev.holdfast.model;

import org.eclipse.jgit.lib.Constants;

/** The four kinds of Git object. */
public enum ObjectType {
    COMMIT,
    TREE,
    BLOB,
    TAG;

    public static ObjectType of(int jgitType) {
        return values()[jgitType - Constants.OBJ_COMMIT];
    }
}
