package dev.holdfast.feature.editing;

import dev.holdfast.model.RefName;
import dev.holdfast.platform.errors.Input;
import org.eclipse.jgit.lib.Constants;
import org.jspecify.annotations.Nullable;

/** Reads the name of a branch or a tag that a request wants to write. It may be given with or without its namespace. */
public final class RefInput {
    private RefInput() {}

    public static RefName branch(String field, @Nullable String given) {
        return parse(field, given, Constants.R_HEADS);
    }

    public static RefName tag(String field, @Nullable String given) {
        return parse(field, given, Constants.R_TAGS);
    }

    private static RefName parse(String field, @Nullable String given, String namespace) {
        String text = Input.line(field, Input.required(field, given).trim(), RefName.MAX_BYTES);
        String name = text.startsWith(namespace) ? text.substring(namespace.length()) : text;
        if (name.startsWith(Constants.R_REFS) && name.equals(text)) {
            throw Input.invalid(field, "must name a ref below " + namespace);
        }
        if (name.equals(Constants.HEAD) || name.startsWith("-")) {
            throw Input.invalid(
                    field, "must not be HEAD or begin with a dash, since Git would take it for something else");
        }
        return Input.refName(field, namespace + name);
    }
}
