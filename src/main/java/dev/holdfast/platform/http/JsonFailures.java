package dev.holdfast.platform.http;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.ext.Provider;
import jakarta.ws.rs.ext.ReaderInterceptor;
import jakarta.ws.rs.ext.ReaderInterceptorContext;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The translation of Jackson's failures. JSON that cannot be read becomes a 400 that names the field, in the client's terms. */
@Provider
public class JsonFailures implements ReaderInterceptor {
    private static final String BODY = "body";

    @Override
    public Object aroundReadFrom(ReaderInterceptorContext context) {
        try {
            Object body = context.proceed();
            if (body == null) {
                throw Input.invalid(BODY, "must be a JSON object");
            }
            return body;
        } catch (IOException e) {
            throw name(e);
        } catch (WebApplicationException e) {
            throw e.getCause() instanceof IOException cause ? name(cause) : e;
        }
    }

    /** The problem for what Jackson threw while it read from memory. */
    public static Problem name(IOException failure) {
        if (failure instanceof InvalidDefinitionException
                || Problem.find(failure).isPresent()) {
            return Problem.of(failure);
        }
        String field = failure instanceof JsonMappingException mapping ? field(mapping) : BODY;
        Throwable cause = failure.getCause() instanceof IOException inner ? inner : failure;
        if (cause instanceof UnrecognizedPropertyException unknown) {
            String known = sorted(Objects.requireNonNullElse(unknown.getKnownPropertyIds(), List.of()));
            return Input.invalid(field, "is not a known field. Known here: " + known);
        }
        if (cause instanceof MismatchedInputException mismatch) {
            return mismatch.getOriginalMessage().startsWith("Trailing token")
                    ? Input.invalid(BODY, "must be one JSON value, with nothing after it")
                    : Input.invalid(field, "must be " + expected(mismatch.getTargetType()));
        }
        if (cause instanceof JsonParseException syntax) {
            return syntax(syntax);
        }
        if (cause instanceof InputCoercionException) {
            return Input.invalid(field, "is out of range");
        }
        if (cause instanceof StreamConstraintsException) {
            return Input.invalid(field, "is nested too deeply, or has a name or a number that is too long");
        }
        return Input.invalid(field, "is not valid");
    }

    private static Problem syntax(JsonParseException failure) {
        if (failure.getOriginalMessage().startsWith("Duplicate field")) {
            return Input.invalid(failure.getProcessor().getParsingContext().getCurrentName(), "is given twice");
        }
        JsonLocation at = Objects.requireNonNullElse(failure.getLocation(), JsonLocation.NA);
        return Input.invalid(BODY, "is not valid JSON at line " + at.getLineNr() + ", column " + at.getColumnNr());
    }

    /** The path of the field, such as {@code repositories[0].id}. */
    private static String field(JsonMappingException failure) {
        String path = failure.getPath().stream()
                .map(step -> step.getFieldName() == null ? "[" + step.getIndex() + "]" : "." + step.getFieldName())
                .collect(Collectors.joining());
        return path.startsWith(".") ? path.substring(1) : BODY + path;
    }

    private static String expected(@Nullable Class<?> type) {
        if (type == null) {
            return "of another type";
        }
        if (type.isEnum()) {
            return "one of " + sorted(EnumLabels.all(type));
        }
        if (type.isArray() || Collection.class.isAssignableFrom(type)) {
            return "an array";
        }
        return switch (type.getSimpleName()) {
            case "String" -> "a string";
            case "Instant" -> ApiTimes.EXPECTED;
            case "boolean", "Boolean" -> "true or false";
            case "int", "Integer", "long", "Long" -> "a whole number";
            case "double", "Double" -> "a number";
            default -> "a JSON object";
        };
    }

    private static String sorted(Collection<?> names) {
        return names.stream().map(Object::toString).sorted().collect(Collectors.joining(", "));
    }
}
