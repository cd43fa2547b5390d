package dev.holdfast.feature.keeparound;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.pins.Ownership;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /keep-around}. */
public record KeepAroundRequest(
        @Schema(required = true) @Nullable List<@Nullable RepositoryRef> repositories,

        @Schema(required = true, description = "Null, empty and all-zero SHAs are skipped.") @Nullable
        List<@Nullable String> shas,

        @Nullable String source,
        @Nullable String owner,
        @Nullable Instant expiresAt,
        @Nullable Long fromRepositoryId) {

    private static final int MAX_PAIRS = 10_000;

    /** A repository, by its ID or by its name. */
    public record RepositoryRef(
            @Nullable Long id,
            @Nullable String relativePath,
            @Nullable String virtualStorage) {}

    /** A {@link RepositoryRef} whose form has been checked: exactly one field is set. The caller's access is checked later. */
    record Target(@Nullable Long id, @Nullable RepositoryName name) {}

    record Checked(List<Target> repositories, List<Sha> shas, Ownership ownership) {}

    Checked check() {
        List<Target> targets = targets(Input.required("repositories", repositories));
        List<Sha> commits = commits(Input.required("shas", shas));
        if ((long) targets.size() * commits.size() > MAX_PAIRS) {
            throw ErrorCode.TOO_LARGE.because(
                    "repositories and shas make more than " + MAX_PAIRS + " pairs. Send them in several requests.");
        }
        return new Checked(targets, commits, Ownership.parse("", owner, source, expiresAt));
    }

    private static List<Target> targets(List<@Nullable RepositoryRef> refs) {
        if (refs.isEmpty()) {
            throw Input.invalid("repositories", "must name at least one repository");
        }
        return IntStream.range(0, refs.size())
                .mapToObj(i -> target("repositories[" + i + "]", refs.get(i)))
                .distinct()
                .toList();
    }

    private static Target target(String field, @Nullable RepositoryRef given) {
        RepositoryRef ref = Input.required(field, given);
        String path = ref.relativePath();
        if ((ref.id() == null) == (path == null)) {
            throw Input.invalid(field, "must have either id or relative_path");
        }
        RepositoryName name =
                path == null ? null : RepositoryName.parse(ref.virtualStorage(), field + ".relative_path", path);
        return new Target(ref.id(), name);
    }

    private static List<Sha> commits(List<@Nullable String> texts) {
        return IntStream.range(0, texts.size())
                .mapToObj(i -> Optional.ofNullable(Input.optionalSha("shas[" + i + "]", texts.get(i))))
                .flatMap(Optional::stream)
                .distinct()
                .toList();
    }
}
