package dev.holdfast.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Repository;

/** A full ref name, such as {@code refs/heads/main}. */
public record RefName(@JsonValue String value) {
    public static final String KEEP_AROUND = "refs/keep-around/";
    public static final int MAX_BYTES = 1024;
    /** A Git client stores each part of a name as a file name, and needs room to append ".lock". */
    private static final int MAX_PART_BYTES = 250;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public RefName {}

    /** Says which rule the name breaks, in words that follow "the name". Empty if the name is valid. */
    public static Optional<String> brokenRule(String name) {
        if (!name.startsWith(Constants.R_REFS) || !Repository.isValidRefName(name) || name.contains(".lock/")) {
            return Optional.of("must be a valid ref name below refs/, as git check-ref-format defines it");
        }
        return Stream.of(name.split("/")).anyMatch(part -> part.getBytes(UTF_8).length > MAX_PART_BYTES)
                ? Optional.of("must have at most " + MAX_PART_BYTES + " bytes between slashes")
                : Optional.empty();
    }

    public static RefName keepAround(Sha sha) {
        return new RefName(KEEP_AROUND + sha);
    }

    /** Whether this is a keep-around ref, or {@code refs/keep-around} itself, which would block all keep-around refs. */
    public boolean reserved() {
        return (value + "/").startsWith(KEEP_AROUND);
    }

    /** The commit that a keep-around ref is named after. In a repository from elsewhere, the ref may point at another. */
    public Optional<Sha> namedCommit() {
        return value.startsWith(KEEP_AROUND) ? Sha.parse(value.substring(KEEP_AROUND.length())) : Optional.empty();
    }

    public boolean branch() {
        return value.startsWith(Constants.R_HEADS);
    }

    @Override
    public String toString() {
        return value;
    }
}
