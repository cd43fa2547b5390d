package dev.holdfast.feature.history;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.refs.RefLookup;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Repository;
import org.jspecify.annotations.Nullable;

/**
 * A commit as a request names it: by a full SHA, by an abbreviation, as {@code HEAD}, or by a ref's full or short name.
 *
 * @param field the parameter that gave the revision, for error messages
 */
public record Revision(String field, String text) {
    /** How the OpenAPI document describes a revision. */
    public static final String DESCRIPTION =
            "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full or short name of a ref.";

    private static final Pattern ABBREVIATION = Pattern.compile("\\p{XDigit}{7,39}");

    /** The places where Git looks for a name, in Git's order. */
    private static final List<String> LOOKUP_ORDER =
            List.of("%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD");

    public static Revision parse(String field, @Nullable String given) {
        String text = Input.text(field, Input.required(field, given).trim(), RefName.MAX_BYTES);
        if (!Repository.isValidRefName(Constants.R_HEADS + text)) {
            throw Input.invalid(
                    field, "must be a SHA, HEAD or the name of a ref. Expressions such as main~1 are not understood");
        }
        return new Revision(field, text);
    }

    /** Like {@link #parse}, for a parameter that may be left out. It then means the default branch. */
    public static Revision orHead(String field, @Nullable String given) {
        return parse(field, given == null ? RefLookup.HEAD : given);
    }

    /** A full SHA always means the object, even if a ref has that name. */
    Optional<Sha> sha() {
        return Sha.parse(text);
    }

    /** The refs that this revision may mean. The first that exists counts. */
    List<String> refNames() {
        if (sha().isPresent()) {
            return List.of();
        }
        return text.equals(RefLookup.HEAD)
                ? List.of(text)
                : LOOKUP_ORDER.stream().map(place -> place.replace("%s", text)).toList();
    }

    /** The digits that the object's ID begins with, given the values of the refs. As in Git, a ref comes before an abbreviation. */
    Optional<String> idPrefix(Map<String, Sha> refs) {
        return sha().or(() -> refNames().stream()
                        .filter(refs::containsKey)
                        .findFirst()
                        .map(refs::get))
                .map(Sha::hex)
                .or(() -> Optional.of(text.toLowerCase(Locale.ROOT)).filter(ABBREVIATION.asMatchPredicate()));
    }
}
