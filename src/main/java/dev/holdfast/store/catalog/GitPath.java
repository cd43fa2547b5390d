package dev.holdfast.store.catalog;

import static dev.holdfast.platform.async.Unis.just;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.errors.ErrorCode;
import io.smallrye.mutiny.Uni;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A repository's path in Git URLs: {@code /git/<virtual storage>/<relative path>} by name, and {@code /git/-/<id>.git} by ID. */
public final class GitPath {
    public static final String ROOT = "/git/";

    private static final Pattern BY_ID = Pattern.compile("-/(\\d{1,18})(\\.git)?");

    private GitPath() {}

    public static String of(RepositoryId id) {
        return ROOT + "-/" + id + ".git";
    }

    public static String of(RepositoryName name) {
        String encoded = URLEncoder.encode(name.virtualStorage() + "/" + name.relativePath(), UTF_8);
        return ROOT + encoded.replace("+", "%20").replace("%2F", "/");
    }

    /** Finds the repository that a path names. {@code encoded} is the part after {@link #ROOT}, still percent-encoded. */
    public static Uni<RepositoryId> resolve(Catalog catalog, Caller caller, String encoded) {
        Matcher byId = BY_ID.matcher(encoded);
        if (byId.matches()) {
            return just(Repository.visibleTo(caller, Long.parseLong(byId.group(1))));
        }
        String[] parts = URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8).split("/", 2);
        if (parts.length < 2) {
            throw ErrorCode.REPOSITORY_NOT_FOUND.because(
                    "A clone URL has the form /git/<virtual storage>/<relative path>.");
        }
        return catalog.find(caller, RepositoryName.parse(parts[0], "path", parts[1]))
                .map(Repository::id);
    }
}
