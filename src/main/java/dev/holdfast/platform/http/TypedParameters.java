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
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;
import org.jspecify.annotations.Nullable;

/**
 * The reader of whole numbers and of flags in paths and queries. A bad value gets a 400 that names the parameter, where Jakarta REST would
 * answer 404 or take it for false. A resource takes any other parameter as a {@code String}, and checks it with {@link Input}.
 */
@Provider
@Singleton
class TypedParameters implements ParamConverterProvider {
    /** A converter is not told its parameter's name, so the values are checked here first, by the names in the OpenAPI document. */
    @ServerRequestFilter(nonBlocking = true)
    void check(RoutingContext request, UriInfo uri) {
        DescribedOperation operation = requireNonNull(DescribedOperation.of(request));
        check(operation.pathNumbers(), name -> uri.getPathParameters().getFirst(name), Input::number);
        check(operation.queryNumbers(), request.request()::getParam, Input::number);
        check(operation.queryFlags(), request.request()::getParam, Input::flag);
    }

    private static void check(
            List<String> names, Function<String, @Nullable String> values, BiConsumer<String, String> parser) {
        for (String name : names) {
            String text = values.apply(name);
            if (text != null && !text.isEmpty()) {
                parser.accept(name, text);
            }
        }
    }

    @Override
    public <T> @Nullable ParamConverter<T> getConverter(Class<T> type, Type genericType, Annotation[] annotations) {
        if (type == long.class || type == Long.class) {
            return new Converter<>(Input::number);
        }
        return type == boolean.class || type == Boolean.class ? new Converter<>(Input::flag) : null;
    }

    /** Unlike Jakarta REST's own converters, this one allows white space around the value. */
    private record Converter<T>(BiFunction<String, String, Object> parser) implements ParamConverter<T> {
        @Override
        @SuppressWarnings("unchecked") // The parser was chosen for T.
        public @Nullable T fromString(@Nullable String text) {
            return text == null ? null : (T) parser.apply("parameter", text);
        }

        @Override
        public String toString(T value) {
            return String.valueOf(value);
        }
    }
}
