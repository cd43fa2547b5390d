package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Excerpt;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.Json;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.HttpException;
import jakarta.ws.rs.WebApplicationException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jboss.logging.Logger;

/** The HTTP answers for failures, and the log lines that go with them. */
public final class ProblemResponses {
    private static final Logger LOG = Logger.getLogger(ProblemResponses.class);
    private static final int MAX_LOGGED_PATH = 300;
    private static final Duration LINGER = Duration.ofSeconds(10);

    private ProblemResponses() {}

    /**
     * Answers with the problem document. Under {@code /git/} the answer is the detail as plain text, which Git shows. If the response's
     * head is already written, the connection is broken off, so that the client cannot take the answer for complete.
     */
    public static void send(RoutingContext context, Throwable failure) {
        Problem problem = problemOf(failure);
        HttpServerResponse response = context.response();
        if (response.ended() || response.closed()) {
            return;
        }
        log(context, problem);
        if (response.headWritten()) {
            Streams.breakOff(context.request().connection());
            return;
        }
        // These headers were set for the answer that has now failed.
        List.of("Content-Length", "Content-Encoding", "Content-Disposition", "ETag")
                .forEach(response.headers()::remove);
        response.setChunked(false).setStatusCode(problem.status()).putHeader("Cache-Control", "no-store");
        problem.headers().forEach(response::putHeader);
        discardBody(context);
        if (Objects.toString(context.request().path(), "").startsWith("/git/")) {
            if (problem.code() == ErrorCode.UNAUTHENTICATED) {
                response.putHeader("WWW-Authenticate", "Basic realm=\"Holdfast\"");
            }
            response.putHeader("Content-Type", "text/plain; charset=utf-8")
                    .end(forGit(problem, requestId(context)) + "\n");
        } else {
            response.end(Json.encodeToBuffer(problem.document()));
        }
    }

    /** Logs a failure that Git is told inside an answer of 200, as in a push's report. Returns the text for Git to show. */
    public static String inBand(String operation, Problem problem) {
        String id = Objects.toString(RequestId.current(), "");
        log(id, operation, problem);
        return forGit(problem, id);
    }

    /** The 405 for a path that takes only these methods. */
    public static Problem wrongMethod(Collection<String> allowed) {
        String detail = "This path does not take this method, but " + String.join(", ", allowed) + ".";
        return ErrorCode.INVALID_ARGUMENT.because(detail).allowingOnly(List.copyOf(allowed));
    }

    static void log(RoutingContext context, Problem problem) {
        HttpServerRequest request = context.request();
        // The query is left out, as a client may have put a secret there.
        String path = Excerpt.of(Objects.toString(request.path(), ""), MAX_LOGGED_PATH);
        log(requestId(context), request.method() + " " + path, problem);
    }

    /**
     * Logs every 5xx, so that a client's request ID leads to the cause. The level is INFO, because the part that failed has logged a
     * warning already, and an outage would repeat that warning for each request.
     */
    private static void log(String requestId, String operation, Problem problem) {
        if (problem.status() >= 500) {
            LOG.info("Request %s failed with %d %s: %s: %s"
                    .formatted(requestId, problem.status(), problem.code().label(), operation, problem.detail())
                    .replaceAll("\\p{Cc}", " "));
        }
    }

    /** Git shows no headers, so the request's ID goes into the text. */
    private static String forGit(Problem problem, String requestId) {
        return problem.status() >= 500 ? problem.detail() + " (request " + requestId + ")" : problem.detail();
    }

    private static String requestId(RoutingContext context) {
        return Objects.toString(context.response().headers().get(RequestId.HEADER), "");
    }

    /** As {@link Problem#of}, but also knows the refusals of the router and of Jakarta REST. */
    static Problem problemOf(Throwable failure) {
        if (Problem.find(failure).isEmpty()) {
            if (failure instanceof WebApplicationException web
                    && web.getResponse().getStatus() < 500) {
                return ofStatus(web.getResponse().getStatus());
            }
            if (failure instanceof HttpException http && http.getStatusCode() < 500) {
                return ofStatus(http.getStatusCode());
            }
        }
        return Problem.of(failure);
    }

    public static Problem ofStatus(int status) {
        String hint = " /q/swagger-ui describes every call.";
        return switch (status) {
            case 404 -> ErrorCode.NOT_FOUND.because("There is nothing at this path." + hint);
            case 406 -> Input.invalid("Accept", "rules out what this call answers with. Send */*");
            case 415 -> Input.invalid("Content-Type", "is not one that this call takes");
            default -> ErrorCode.INVALID_ARGUMENT.because("The request is malformed." + hint);
        };
    }

    /**
     * Reads and drops the rest of the body, for a limited time. A client that is still sending would lose the answer if the connection
     * closed at once. The request outlives the memory claim of its former reader, so it must keep none of that reader's handlers.
     */
    static void discardBody(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (request.isEnded() || context.response().headWritten()) {
            return;
        }
        request.pause().handler(chunk -> {}).endHandler(null).exceptionHandler(cutOff -> {});
        if (JsonBodies.isAnnounced(request)) {
            context.response().putHeader("Connection", "close");
            long timer = context.vertx()
                    .setTimer(LINGER.toMillis(), id -> request.connection().close());
            request.endHandler(end -> context.vertx().cancelTimer(timer));
        }
        request.resume();
    }
}
