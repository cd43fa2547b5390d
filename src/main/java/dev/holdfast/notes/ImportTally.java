package dev.holdfast.notes;

import dev.holdfast.problem.Problem;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What an import has come to so far. Of the bad lines it counts all, and keeps the first. */
final class ImportTally {
    private static final int MAX_ERRORS = 1000;
    private static final int MAX_DETAIL = 500;

    private final NavigableMap<Long, String> errors = new TreeMap<>();
    private long imported;
    private long skipped;
    private long failed;

    /**
     * The answer to an import.
     *
     * @param skipped the notes whose external ID had been imported before
     * @param failed the bad lines, of which {@code errors} has the first thousand
     */
    public record ImportReport(long imported, long skipped, long failed, List<ImportError> errors) {}

    public record ImportError(long line, String detail) {}

    void stored(int offered, int inserted) {
        imported += inserted;
        skipped += offered - inserted;
    }

    void refuse(long line, Problem problem) {
        failed++;
        // A detail may quote a field's name, which is the client's own text.
        errors.put(
                line,
                problem.detail()
                        .codePoints()
                        .limit(MAX_DETAIL)
                        .mapToObj(Character::toString)
                        .collect(Collectors.joining()));
        if (errors.size() > MAX_ERRORS) {
            errors.pollLastEntry();
        }
    }

    ImportReport report() {
        return new ImportReport(
                imported,
                skipped,
                failed,
                errors.entrySet().stream()
                        .map(error -> new ImportError(error.getKey(), error.getValue()))
                        .toList());
    }
}
