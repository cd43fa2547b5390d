package dev.holdfast.platform.http;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.UriInfo;
import jakarta.ws.rs.ext.ParamConverter;
import jakarta.ws.rs.ext.ParamConverterProvider;
import jakarta.ws.rs.ext.Provider;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.server.core.CurrentRequestManager;
import org.jboss.resteasy.reactive.server.core.ResteasyReactiveRequestContext;
import org.jspecify.annotations.Nullable;

/**
 * Reads numbers, truth values, times and enum constants in paths and queries. Jakarta REST would answer a bad number with 404, and take
 * any misspelt truth value as false.
 */
@Provider
class ParameterConverters implements ParamConverterProvider {
    @Override
    public <T> @Nullable ParamConverter<T> getConverter(Class<T> type, Type genericType, Annotation[] annotations) {
        BiFunction<String, String, Object> parser = parser(type);
        return parser == null ? null : new Converter<>(parser, declaredName(annotations));
    }

    private static @Nullable BiFunction<String, String, Object> parser(Class<?> type) {
        return switch (type.getName()) {
            case "long", "java.lang.Long" -> Input::number;
            case "int", "java.lang.Integer" ->
                (name, text) ->
                        (int) Input.between(name, Input.number(name, text), Integer.MIN_VALUE, Integer.MAX_VALUE);
            case "boolean", "java.lang.Boolean" -> ParameterConverters::truth;
            case "java.time.Instant" -> ApiTimes::parse;
            default -> type.isEnum() ? (name, text) -> constant(name, text, type) : null;
        };
    }

    @SuppressWarnings("unchecked") // The type is an enum's, which its caller cannot tell the compiler.
    private static Object constant(String name, String text, Class<?> type) {
        return Input.constant(name, text, type.asSubclass(Enum.class));
    }

    private static boolean truth(String name, String text) {
        if (!text.matches("(?i)true|false")) {
            throw Input.invalid(name, "must be true or false");
        }
        return Boolean.parseBoolean(text);
    }

    private static String declaredName(Annotation[] annotations) {
        for (Annotation annotation : annotations) {
            if (annotation instanceof QueryParam query) {
                return query.value();
            }
            if (annotation instanceof RestQuery query) {
                return query.value();
            }
        }
        return "";
    }

    /** A converter is not told a name that comes from the Java parameter, so it looks for who has the value. */
    private static String nameOf(String value) {
        ResteasyReactiveRequestContext request = CurrentRequestManager.get();
        UriInfo uri = request.getUriInfo();
        return Stream.of(uri.getPathParameters(), uri.getQueryParameters())
                .flatMap(parameters -> parameters.entrySet().stream())
                .filter(parameter -> parameter.getValue().contains(value))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse("parameter");
    }

    private record Converter<T>(BiFunction<String, String, Object> parser, String name) implements ParamConverter<T> {
        @Override
        @SuppressWarnings("unchecked") // The parser was chosen by T.
        public @Nullable T fromString(@Nullable String text) {
            try {
                return text == null ? null : (T) parser.apply(name, text);
            } catch (Problem e) {
                // Fails again, now by name. Finding the name is too slow to do for every request.
                return (T) parser.apply(name.isEmpty() ? nameOf(requireNonNull(text)) : name, requireNonNull(text));
            }
        }

        @Override
        public String toString(T value) {
            return String.valueOf(value);
        }
    }
}
