package dev.holdfast.store.catalog;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** What a repository is called. A name never reaches the file system. */
public record RepositoryName(String virtualStorage, String relativePath) {
    public static final int MAX_BYTES = 1024;

    public static RepositoryName parse(@Nullable String virtualStorage, String field, @Nullable String relativePath) {
        String path = Input.line(field, relativePath, MAX_BYTES);
        String enclosed = "/" + path + "/";
        if (enclosed.contains("//") || enclosed.contains("/./") || enclosed.contains("/../")) {
            throw Input.invalid(field, "must not have an empty, . or .. segment, nor begin or end with a slash");
        }
        return new RepositoryName(parseVirtualStorage(virtualStorage), path);
    }

    public static String parseVirtualStorage(@Nullable String name) {
        return name == null ? "default" : Input.line("virtual_storage", name, 255);
    }

    public Problem notFound() {
        return ErrorCode.REPOSITORY_NOT_FOUND.because("There is no repository " + this + ".");
    }

    /** The name as it appears in an event's details. */
    public JsonObject toJson() {
        return JsonObject.of("virtual_storage", virtualStorage, "relative_path", relativePath);
    }

    public Problem taken() {
        return ErrorCode.ALREADY_EXISTS.because(
                "There is already a repository " + this + ". Choose another name, or delete that one.");
    }

    @Override
    public String toString() {
        return "\"" + relativePath + "\" in the virtual storage \"" + virtualStorage + "\"";
    }
}
