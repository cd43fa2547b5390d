package dev.holdfast.feature.notes.imports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.platform.errors.Excerpt;
import dev.holdfast.platform.errors.Problem;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The running totals of an import. It counts all bad entries, and keeps the errors of the first {@link #MAX_ERRORS}. */
public final class ImportTally {
    private static final int MAX_ERRORS = 1000;
    private static final int MAX_DETAIL = 500;

    private final NavigableMap<Long, ImportError> errors = new TreeMap<>();
    private long imported;
    private long skipped;
    private long failed;

    /**
     * The answer to an import.
     *
     * @param skipped the notes whose external ID had been imported before
     * @param failed the bad entries, of which {@code errors} has the first thousand
     */
    public record ImportReport(long imported, long skipped, long failed, List<ImportError> errors) {}

    public record ImportError(
            @Schema(description = "Where the note begins, counted from 1.")
            long line,

            @Schema(description = "Which note it is, counted from 1, unless the file has one a line.")
            @JsonInclude(JsonInclude.Include.NON_NULL)
            @Nullable
            Long item,

            String detail) {}

    void stored(int offered, int inserted) {
        imported += inserted;
        skipped += offered - inserted;
    }

    void refuse(ImportEntry.Place place, Problem problem) {
        failed++;
        // A detail may quote a field's name, which is the client's own text.
        ImportError error = new ImportError(place.line(), place.item(), Excerpt.of(problem.detail(), MAX_DETAIL));
        errors.put(requireNonNullElse(place.item(), place.line()), error);
        if (errors.size() > MAX_ERRORS) {
            errors.pollLastEntry();
        }
    }

    ImportReport report() {
        return new ImportReport(imported, skipped, failed, List.copyOf(errors.values()));
    }
}
