package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Excerpt;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.json.Json;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.HttpException;
import jakarta.ws.rs.WebApplicationException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jboss.logging.Logger;

/** Sends a failure as the answer to a request. */
public final class ProblemResponses {
    private static final Logger LOG = Logger.getLogger(ProblemResponses.class);
    private static final int MAX_LOGGED_PATH = 300;
    private static final Duration LINGER = Duration.ofSeconds(10);

    private ProblemResponses() {}

    /**
     * Answers with the problem document, or under {@code /git/} with its detail as text, which Git shows. Once the head
     * is written, the only honest way to fail is to reset the connection.
     */
    public static void send(RoutingContext context, Throwable failure) {
        Problem problem = name(failure);
        HttpServerResponse response = context.response();
        if (response.ended() || response.closed()) {
            return;
        }
        log(context, problem);
        if (response.headWritten()) {
            response.reset();
            return;
        }
        // They describe the answer that was planned.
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

    /** For a failure that Git is told inside an answer of 200, such as a push's report. Logs it, and gives the text to show. */
    public static String inBand(String operation, Problem problem) {
        String id = Objects.toString(RequestId.current(), "");
        log(id, operation, problem);
        return forGit(problem, id);
    }

    /** The refusal of a method, where the path takes these. */
    public static Problem wrongMethod(Collection<String> allowed) {
        return ErrorCode.INVALID_ARGUMENT
                .because("This path does not take this method, but " + String.join(", ", allowed) + ".")
                .allowingOnly(List.copyOf(allowed));
    }

    static void log(RoutingContext context, Problem problem) {
        HttpServerRequest request = context.request();
        // The query is left out, as a client may have put a secret there.
        log(
                requestId(context),
                request.method() + " " + Excerpt.of(Objects.toString(request.path(), ""), MAX_LOGGED_PATH),
                problem);
    }

    /**
     * Every 5xx gets its line, so that a client's request ID leads to the cause. It is no warning: whatever failed has given one,
     * and an outage would repeat it for each request.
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
    static Problem name(Throwable failure) {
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

    /** Closing on a client that still sends would lose it the answer, so the rest is read and dropped, for a while. */
    static void discardBody(RoutingContext context) {
        HttpServerRequest request = context.request();
        if (request.isEnded() || context.response().headWritten()) {
            return;
        }
        request.pause().handler(chunk -> {}).endHandler(null);
        if (request.version() != HttpVersion.HTTP_2 && JsonBodies.isAnnounced(request)) {
            context.response().putHeader("Connection", "close");
            long timer = context.vertx()
                    .setTimer(LINGER.toMillis(), id -> request.connection().close());
            request.endHandler(end -> context.vertx().cancelTimer(timer));
        }
        request.resume();
    }
}
