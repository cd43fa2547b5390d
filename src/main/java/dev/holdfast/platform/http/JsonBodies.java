package dev.holdfast.platform.http;

import static dev.holdfast.platform.async.Unis.done;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.limits.MemoryBudget;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;

/**
 * The filter that reads the body of an API call into memory, up to a limit. The body is taken as JSON whatever its {@code Content-Type}
 * says, so that a plain {@code curl -d} works.
 *
 * <p>A POST without a body is read as {@code {}}, so a missing field is refused by name. A POST that takes no body refuses any field,
 * because the sender would expect the field to have an effect.
 */
@Singleton
class JsonBodies {
    private final ObjectMapper json;
    /** Looked up on first use, because the native build creates filters before the heap's size is known. */
    private final Provider<MemoryBudget> memory;

    JsonBodies(ObjectMapper json, Provider<MemoryBudget> memory) {
        this.json = json;
        this.memory = memory;
    }

    /** Runs before Jakarta REST chooses a resource method, which it does by this header. */
    static void setContentType(RoutingContext context) {
        if (isJson(context)) {
            context.request().headers().set("Content-Type", "application/json");
        }
        context.next();
    }

    @ServerRequestFilter(priority = Priorities.ENTITY_CODER, nonBlocking = true)
    Uni<Void> read(ContainerRequestContext call, RoutingContext context) {
        if (!isJson(context)) {
            return done();
        }
        HttpServerRequest request = context.request();
        if (length(request) > BodyCollector.MAX_BYTES) {
            return BodyCollector.tooLarge().uni();
        }
        return BodyCollector.collect(context, memory.get())
                .map(body -> request.method().equals(HttpMethod.POST) ? bodyOfPost(context, body) : body)
                .invoke(body -> call.setEntityStream(new ByteArrayInputStream(body.getBytes())))
                .replaceWithVoid();
    }

    /** Whether a request says that it has a body. */
    static boolean isAnnounced(HttpServerRequest request) {
        return request.headers().contains("Transfer-Encoding") || length(request) > 0;
    }

    private Buffer bodyOfPost(RoutingContext context, Buffer sent) {
        Buffer body = sent.length() == 0 ? Buffer.buffer("{}") : sent;
        if (requireNonNull(DescribedOperation.of(context)).body() == DescribedOperation.Body.NONE) {
            refuseFields(body);
        }
        return body;
    }

    private void refuseFields(Buffer body) {
        try {
            JsonNode given = json.readTree(body.getBytes());
            if (!given.isObject() && !given.isMissingNode()) {
                throw Input.invalid("body", "must be a JSON object");
            }
            if (!given.isEmpty()) {
                throw Input.invalid(given.fieldNames().next(), "is not a known field. This call takes none");
            }
        } catch (IOException e) {
            throw JsonFailures.name(e);
        }
    }

    private static boolean isJson(RoutingContext context) {
        DescribedOperation operation = DescribedOperation.of(context);
        return operation != null && !operation.isGet() && operation.body() != DescribedOperation.Body.STREAM;
    }

    private static long length(HttpServerRequest request) {
        String length = request.getHeader("Content-Length");
        return length == null ? 0 : Input.number("Content-Length", length);
    }
}
