package dev.holdfast.platform.errors;

import static java.util.Objects.requireNonNull;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jboss.logging.Logger;

/** A failure that has a name. Whatever reaches a client, a peer or a job's record is one of these. */
public class Problem extends RuntimeException {
    /** The fields that clients are told, as the OpenAPI document describes them. Any other is for nodes alone. */
    public static final List<String> PUBLIC_FIELDS =
            List.of("field", "ref", "actual_sha", "resume_after", "dependents", "imported", "repository_ids", "reason");

    /** Marks a wrong method, which has no code of its own, and holds the right ones. */
    public static final String ALLOW = "allow";

    private static final int METHOD_NOT_ALLOWED = 405;
    private static final int MAX_DETAIL = 4000;

    private final ErrorCode code;
    private final Map<String, Object> fields;
    private final Duration retryAfter;

    public Problem(ErrorCode code, String detail, Map<String, Object> fields, Duration retryAfter) {
        super(Excerpt.of(detail, MAX_DETAIL), null, false, false);
        this.code = code;
        this.fields = fields;
        this.retryAfter = retryAfter;
    }

    /** The failure itself if it has a name. Any other is a bug, which is logged here and named {@code internal}. */
    public static Problem of(Throwable failure) {
        return find(failure).orElseGet(() -> {
            Logger.getLogger(Problem.class).error("Unexpected failure", failure);
            return ErrorCode.INTERNAL.because("Something unexpected failed. The node's log has the details.");
        });
    }

    public static Optional<Problem> find(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof Problem problem) {
                return Optional.of(problem);
            }
        }
        return Optional.empty();
    }

    /** Tests for a problem with this code, as {@code onFailure} takes it. */
    public static Predicate<Throwable> is(ErrorCode code) {
        return failure -> failure instanceof Problem problem && problem.code == code;
    }

    public ErrorCode code() {
        return code;
    }

    public int status() {
        return fields.containsKey(ALLOW) ? METHOD_NOT_ALLOWED : code.status();
    }

    public String detail() {
        return requireNonNull(getMessage());
    }

    /** What it says beyond its code and its detail. Peers get all of it, and clients the {@link #PUBLIC_FIELDS}. */
    public Map<String, Object> fields() {
        return fields;
    }

    public Duration retryAfter() {
        return retryAfter;
    }

    public Problem with(String field, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(fields);
        more.put(field, value);
        return new Problem(code, detail(), more, retryAfter);
    }

    public Problem withDetail(String other) {
        return new Problem(code, other, fields, retryAfter);
    }

    public Problem retryAfter(Duration wait) {
        return new Problem(code, detail(), fields, wait);
    }

    public <T> Uni<T> uni() {
        return Uni.createFrom().failure(this);
    }

    /** The RFC 9457 document. */
    public Map<String, Object> document() {
        Map<String, Object> document = new LinkedHashMap<>();
        document.put("status", status());
        document.put("code", code.label());
        document.put("retryable", code.retryable());
        document.put("detail", detail());
        PUBLIC_FIELDS.stream().filter(fields::containsKey).forEach(name -> document.put(name, fields.get(name)));
        return document;
    }

    /** The headers that go with the document. */
    public Map<String, String> headers() {
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put("Content-Type", "application/problem+json");
        if (code.retryable()) {
            headers.put(
                    "Retry-After",
                    Long.toString(Math.max(1, retryAfter.plusMillis(999).toSeconds())));
        }
        if (code == ErrorCode.UNAUTHENTICATED) {
            headers.put("WWW-Authenticate", "Bearer realm=\"Holdfast\"");
        }
        if (fields.get(ALLOW) instanceof String methods) {
            headers.put("Allow", methods);
        }
        return headers;
    }
}
