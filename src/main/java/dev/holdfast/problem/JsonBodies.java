package dev.holdfast.problem;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Reads the body of an API call into memory, up to a limit. It is JSON whatever its {@code Content-Type} says, so that
 * a plain {@code curl -d} works. A POST without a body is read as {@code {}}: its required fields are then refused by
 * name, and a call that has none needs no body.
 */
final class JsonBodies {
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern STREAMED = Pattern.compile(Edge.API + "/(repositories/restore|notes/import)/?");

    private final RoutingContext context;
    private final Buffer body = Buffer.buffer();

    private JsonBodies(RoutingContext context) {
        this.context = context;
    }

    static void read(RoutingContext context) {
        HttpMethod method = context.request().method();
        String path = context.normalizedPath();
        if (!path.startsWith(Edge.API)
                || method.equals(HttpMethod.GET)
                || method.equals(HttpMethod.HEAD)
                || (method.equals(HttpMethod.POST) && STREAMED.matcher(path).matches())) {
            context.next();
        } else {
            new JsonBodies(context).start();
        }
    }

    /** The body that was read for this request, unless it has none or streams it. */
    static Optional<Buffer> of(RoutingContext context) {
        return Optional.ofNullable(context.get(JsonBodies.class.getName()));
    }

    /** Whether an HTTP/1 request says that it has a body. */
    static boolean isAnnounced(HttpServerRequest request) {
        return request.headers().contains("Transfer-Encoding") || length(request) > 0;
    }

    private static long length(HttpServerRequest request) {
        String length = request.getHeader("Content-Length");
        return length == null ? 0 : Input.number("Content-Length", length);
    }

    private void start() {
        HttpServerRequest request = context.request();
        if (length(request) > MAX_BYTES) {
            refuse();
            return;
        }
        if (request.headers().contains("Expect", "100-continue", true)) {
            request.headers().remove("Expect");
            context.response().writeContinue();
        }
        request.handler(this::append).endHandler(end -> finish()).resume();
    }

    private void append(Buffer chunk) {
        if (body.length() + chunk.length() > MAX_BYTES) {
            refuse();
        } else {
            body.appendBuffer(chunk);
        }
    }

    private void refuse() {
        Problems.send(
                context, ErrorCode.TOO_LARGE.because("The body must be at most 4 MiB. Send it in several requests."));
    }

    private void finish() {
        if (context.response().ended()) {
            return;
        }
        if (body.length() == 0 && context.request().method().equals(HttpMethod.POST)) {
            body.appendString("{}");
        }
        context.request().headers().set("Content-Type", "application/json");
        context.put(JsonBodies.class.getName(), body);
        context.next();
    }
}
