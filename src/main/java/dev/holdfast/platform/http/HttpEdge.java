package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import io.vertx.core.Handler;
import io.vertx.core.json.Json;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Objects;
import org.jboss.resteasy.reactive.RestResponse;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/**
 * The steps that every request on the API port passes, and the place where every failure ends. The steps, in order:
 *
 * <ol>
 *   <li>The request gets its ID, and {@link RequestAdmission} counts it.
 *   <li>{@link UrlChecks} checks its URL.
 *   <li>{@code Authentication} checks its token.
 *   <li>{@code RequestValidator} checks an API call against the OpenAPI document.
 *   <li>The request reaches its route, which has an order of 0 or above.
 * </ol>
 */
@Singleton
public class HttpEdge {
    public static final String API = "/api/v1";
    public static final int AUTHENTICATION_ORDER = -200;
    public static final int VALIDATION_ORDER = -150;

    private static final int ENTRANCE_ORDER = -400;
    private static final int URL_ORDER = -300;
    private static final int BODY_ORDER = -100;

    private final RequestAdmission admission;

    HttpEdge(RequestAdmission admission) {
        this.admission = admission;
    }

    void register(@Observes Router router) {
        router.route().order(ENTRANCE_ORDER).handler(this::enter);
        router.route().order(URL_ORDER).handler(check(UrlChecks::check)).failureHandler(HttpEdge::fail);
        router.route().order(BODY_ORDER).handler(JsonBodies::setContentType);
        router.route().last().handler(context -> ProblemResponses.send(context, ProblemResponses.ofStatus(404)));
    }

    @ServerExceptionMapper
    RestResponse<byte[]> answer(Throwable failure, RoutingContext context) {
        ProblemResponses.discardBody(context);
        Problem problem = ProblemResponses.problemOf(failure);
        ProblemResponses.log(context, problem);
        RestResponse.ResponseBuilder<byte[]> response = RestResponse.ResponseBuilder.create(problem.status());
        problem.headers().forEach(response::header);
        return response.entity(Json.encodeToBuffer(problem.document()).getBytes())
                .build();
    }

    /** Peers' calls are admitted by their own routes, which refuse in their own protocol. */
    private void enter(RoutingContext context) {
        String id = RequestId.orNew(context.request().getHeader(RequestId.HEADER));
        RequestId.set(id);
        context.response().putHeader(RequestId.HEADER, id);
        if (Objects.toString(context.request().path(), "").startsWith("/peer/") || admission.admit(context, false)) {
            context.next();
        } else {
            ProblemResponses.send(context, RequestAdmission.refusal());
        }
    }

    /**
     * A handler that passes the request on unless the check throws a problem. It sends the refusal directly, because the router
     * would have to parse a bad path again to find a failure handler.
     */
    public static Handler<RoutingContext> check(Handler<RoutingContext> check) {
        return context -> {
            try {
                check.handle(context);
            } catch (Problem refusal) {
                ProblemResponses.send(context, refusal);
                return;
            }
            context.next();
        };
    }

    private static void fail(RoutingContext context) {
        Throwable failure = context.failure();
        // The router itself refuses a request with a bad Host header, before any handler has run.
        if (context.statusCode() == 400 && context.request().authority() == null) {
            failure = Input.invalid("Host", "must be a host's name or address, perhaps with a port");
        }
        ProblemResponses.send(context, failure == null ? ProblemResponses.ofStatus(context.statusCode()) : failure);
    }
}
