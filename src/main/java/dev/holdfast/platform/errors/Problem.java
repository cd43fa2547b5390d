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

/**
 * A failure with an {@link ErrorCode}. Every failure that reaches a client, a peer or a job's record is a problem. A problem is immutable:
 * each method that refines it returns a copy with that one change.
 */
public class Problem extends RuntimeException {
    /** The fields that clients are told, as the OpenAPI document describes them. Other fields pass only between nodes. */
    public static final List<String> PUBLIC_FIELDS = List.of(
            "field",
            "ref",
            "actual_sha",
            "conflicts",
            "unstored_blobs",
            "resume_after",
            "dependents",
            "imported",
            "repository_ids",
            "reason");

    private static final int METHOD_NOT_ALLOWED = 405;
    private static final int MAX_DETAIL = 4000;

    private final ErrorCode code;
    private final Map<String, Object> fields;
    private final Duration retryAfter;
    private final Effect effect;
    private final Blame blame;
    private final List<String> allowedMethods;

    /** A problem of unknown effect. It blames a replica if a retry or another replica may do better, and otherwise the request. */
    protected Problem(ErrorCode code, String detail) {
        this(code, detail, Map.of(), Duration.ofSeconds(1), Effect.UNKNOWN, usualBlame(code), List.of());
    }

    private Problem(
            ErrorCode code,
            String detail,
            Map<String, Object> fields,
            Duration retryAfter,
            Effect effect,
            Blame blame,
            List<String> allowedMethods) {
        super(Excerpt.of(detail, MAX_DETAIL), null, false, false);
        this.code = code;
        this.fields = fields;
        this.retryAfter = retryAfter;
        this.effect = effect;
        this.blame = blame;
        this.allowedMethods = allowedMethods;
    }

    private static Blame usualBlame(ErrorCode code) {
        return code.retryable() || code == ErrorCode.CORRUPT ? Blame.REPLICA : Blame.REQUEST;
    }

    /** The problem among the failure and its causes. A failure without one is a bug, which is logged here and becomes {@code internal}. */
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

    /** Whether the failure is that of a whole node. */
    public static boolean blamesNode(Throwable failure) {
        return failure instanceof Problem problem && problem.blame == Blame.NODE;
    }

    /** Whether the failure is that of a replica or of its node, so that another replica may do better. */
    public static boolean blamesStorage(Throwable failure) {
        return failure instanceof Problem problem && problem.blame != Blame.REQUEST;
    }

    public Effect effect() {
        return effect;
    }

    public Blame blame() {
        return blame;
    }

    public ErrorCode code() {
        return code;
    }

    public int status() {
        return allowedMethods.isEmpty() ? code.status() : METHOD_NOT_ALLOWED;
    }

    public String detail() {
        return requireNonNull(getMessage());
    }

    /** What the problem says beyond its code and its detail. Peers get all fields, and clients get the {@link #PUBLIC_FIELDS}. */
    public Map<String, Object> fields() {
        return fields;
    }

    public Duration retryAfter() {
        return retryAfter;
    }

    public Problem with(String field, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(fields);
        more.put(field, value);
        return new Problem(code, detail(), more, retryAfter, effect, blame, allowedMethods);
    }

    public Problem withDetail(String other) {
        return new Problem(code, other, fields, retryAfter, effect, blame, allowedMethods);
    }

    public Problem retryAfter(Duration wait) {
        return new Problem(code, detail(), fields, wait, effect, blame, allowedMethods);
    }

    /** This problem, with the assurance that the work changed nothing. */
    public Problem nothingChanged() {
        return new Problem(code, detail(), fields, retryAfter, Effect.NOTHING, blame, allowedMethods);
    }

    public Problem blaming(Blame culprit) {
        return new Problem(code, detail(), fields, retryAfter, effect, culprit, allowedMethods);
    }

    /** This problem as the refusal of an HTTP method, which has no error code of its own: a 405 with an {@code Allow} header. */
    public Problem allowingOnly(List<String> methods) {
        return new Problem(code, detail(), fields, retryAfter, effect, blame, methods);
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
            long seconds = Math.max(1, retryAfter.plusMillis(999).toSeconds());
            headers.put("Retry-After", Long.toString(seconds));
        }
        if (code == ErrorCode.UNAUTHENTICATED) {
            headers.put("WWW-Authenticate", "Bearer realm=\"Holdfast\"");
        }
        if (!allowedMethods.isEmpty()) {
            headers.put("Allow", String.join(", ", allowedMethods));
        }
        return headers;
    }
}
