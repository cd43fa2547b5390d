package dev.holdfast.problem;

import io.vertx.core.json.Json;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.io.ByteArrayInputStream;
import org.jboss.resteasy.reactive.RestResponse;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;

/**
 * What every request on the API port passes, and where every failure ends. A request's URL is checked, then its token,
 * then its JSON body is read. Routes of order 0 and above come after all that.
 */
@Singleton
public class Edge {
    public static final String API = "/api/v1";
    public static final int AUTHENTICATION_ORDER = -200;

    private static final int URL_ORDER = -300;
    private static final int BODY_ORDER = -100;

    void register(@Observes Router router) {
        router.route().order(URL_ORDER).handler(Edge::checkUrl).failureHandler(Edge::fail);
        router.route().order(BODY_ORDER).handler(JsonBodies::read);
        router.route().last().handler(context -> Problems.send(context, Problems.ofStatus(404)));
    }

    @ServerRequestFilter
    void supplyBody(ContainerRequestContext request, RoutingContext context) {
        JsonBodies.of(context).ifPresent(body -> request.setEntityStream(new ByteArrayInputStream(body.getBytes())));
    }

    @ServerExceptionMapper
    RestResponse<byte[]> answer(Throwable failure) {
        Problem problem = Problems.name(failure);
        RestResponse.ResponseBuilder<byte[]> response = RestResponse.ResponseBuilder.create(problem.status());
        problem.headers().forEach(response::header);
        return response.entity(Json.encodeToBuffer(problem.document()).getBytes())
                .build();
    }

    /** Answers by itself: to find a failure handler, the router would read the bad path again. */
    private static void checkUrl(RoutingContext context) {
        try {
            Urls.check(context.request());
        } catch (Problem bad) {
            Problems.send(context, bad);
            return;
        }
        context.next();
    }

    private static void fail(RoutingContext context) {
        Throwable failure = context.failure();
        Problems.send(context, failure == null ? Problems.ofStatus(context.statusCode()) : failure);
    }
}
