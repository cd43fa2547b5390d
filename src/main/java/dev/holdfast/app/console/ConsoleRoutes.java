package dev.holdfast.app.console;

import dev.holdfast.platform.http.ProblemResponses;
import io.quarkus.runtime.annotations.RegisterResources;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The routes that serve the console's files. The files hold no data, so they need no token. A browser checks its copy of each file at
 * every load, so that an upgrade takes effect at once.
 */
@Singleton
@RegisterResources(globs = "console/**")
class ConsoleRoutes {
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";
    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy", POLICY,
            "X-Content-Type-Options", "nosniff",
            "Referrer-Policy", "no-referrer",
            "Cross-Origin-Opener-Policy", "same-origin",
            "Cross-Origin-Resource-Policy", "same-origin",
            "Cache-Control", "no-cache");
    private static final List<String> READS = List.of("GET", "HEAD");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    /** The pattern admits no dot in a name, so that nothing else on the class path can be asked for. */
    void register(@Observes Router router) {
        router.route("/")
                .handler(ConsoleRoutes::onlyReads)
                .blockingHandler(context -> send(context, "index", "html"), false);
        router.routeWithRegex("/console/(?<name>(?:views/)?[a-z-]+)\\.(?<type>js|css|svg)")
                .handler(ConsoleRoutes::onlyReads)
                .blockingHandler(context -> send(context, context.pathParam("name"), context.pathParam("type")), false);
    }

    private static void onlyReads(RoutingContext context) {
        if (READS.contains(context.request().method().name())) {
            context.next();
        } else {
            ProblemResponses.send(context, ProblemResponses.wrongMethod(READS));
        }
    }

    private static void send(RoutingContext context, String name, String type) {
        try (InputStream file = ConsoleRoutes.class.getResourceAsStream("/console/" + name + "." + type)) {
            if (file == null) {
                context.fail(404);
                return;
            }
            byte[] content = file.readAllBytes();
            HttpServerResponse response = context.response();
            HEADERS.forEach(response::putHeader);
            if (context.etag(UUID.nameUUIDFromBytes(content).toString()).isFresh()) {
                response.setStatusCode(304).end();
            } else {
                response.putHeader("Content-Type", TYPES.get(type) + "; charset=utf-8")
                        .end(Buffer.buffer(content));
            }
        } catch (IOException e) {
            context.fail(e);
        }
    }
}
