package dev.holdfast.platform.http;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Input;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import jakarta.ws.rs.core.UriInfo;
import jakarta.ws.rs.ext.ParamConverter;
import jakarta.ws.rs.ext.ParamConverterProvider;
import jakarta.ws.rs.ext.Provider;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Function;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;
import org.jspecify.annotations.Nullable;

/**
 * The reader of whole numbers in paths and queries. A bad number gets a 400 that names the parameter, where Jakarta REST would
 * answer 404. A resource takes any other parameter as a {@code String}, and checks it with {@link Input}.
 */
@Provider
@Singleton
class NumberParameters implements ParamConverterProvider {
    /** A converter is not told its parameter's name, so the numbers are checked here first, by the names in the OpenAPI document. */
    @ServerRequestFilter(nonBlocking = true)
    void check(RoutingContext request, UriInfo uri) {
        DescribedOperation operation = requireNonNull(DescribedOperation.of(request));
        checkNumbers(operation.pathNumbers(), name -> uri.getPathParameters().getFirst(name));
        checkNumbers(operation.queryNumbers(), request.request()::getParam);
    }

    private static void checkNumbers(List<String> names, Function<String, @Nullable String> values) {
        for (String name : names) {
            String text = values.apply(name);
            if (text != null && !text.isEmpty()) {
                Input.number(name, text);
            }
        }
    }

    @Override
    @SuppressWarnings("unchecked") // T is Long.
    public <T> @Nullable ParamConverter<T> getConverter(Class<T> type, Type genericType, Annotation[] annotations) {
        return type == long.class || type == Long.class ? (ParamConverter<T>) new Converter() : null;
    }

    /** Unlike Jakarta REST's own converter, this one allows white space around the number. */
    private static final class Converter implements ParamConverter<Long> {
        @Override
        public @Nullable Long fromString(@Nullable String text) {
            return text == null ? null : Input.number("parameter", text);
        }

        @Override
        public String toString(Long value) {
            return value.toString();
        }
    }
}
