package dev.holdfast.platform.http;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.type.LogicalType;
import dev.holdfast.platform.errors.Problem;
import io.quarkus.jackson.ObjectMapperCustomizer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Instant;

/**
 * The settings that make Jackson refuse what it would otherwise guess at. A field that should take either a number or a string needs a
 * delegating {@code @JsonCreator}.
 */
@Singleton
class StrictJson implements ObjectMapperCustomizer {
    @Override
    public void customize(ObjectMapper mapper) {
        mapper.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .enable(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
                .registerModule(new SimpleModule("rfc-3339")
                        .addDeserializer(Instant.class, new TimeReader())
                        .addSerializer(Instant.class, new TimeWriter()))
                .setConfig(mapper.getDeserializationConfig().with(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS));
        refuse(mapper, CoercionInputShape.Integer, LogicalType.Textual, LogicalType.Boolean);
        refuse(mapper, CoercionInputShape.Float, LogicalType.Textual, LogicalType.Integer);
        refuse(mapper, CoercionInputShape.Boolean, LogicalType.Textual);
        refuse(mapper, CoercionInputShape.String, LogicalType.Integer, LogicalType.Float, LogicalType.Boolean);
        refuse(mapper, CoercionInputShape.EmptyString, LogicalType.Integer, LogicalType.Float, LogicalType.Boolean);
    }

    /** This customizer runs last, so that its handling of times replaces Jackson's own. */
    @Override
    public int priority() {
        return MINIMUM_PRIORITY;
    }

    /** Refuses JSON of this shape for fields of these types. */
    private static void refuse(ObjectMapper mapper, CoercionInputShape shape, LogicalType... types) {
        for (LogicalType type : types) {
            mapper.coercionConfigFor(type).setCoercion(shape, CoercionAction.Fail);
        }
    }

    /** Reads only what {@link ApiTimes} allows. Jackson would take a number as seconds, and years that PostgreSQL cannot store. */
    private static final class TimeReader extends JsonDeserializer<Instant> {
        @Override
        public Instant deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            try {
                return ApiTimes.parse("time", parser.getText());
            } catch (Problem e) {
                throw MismatchedInputException.from(parser, Instant.class, "Not an RFC 3339 time");
            }
        }
    }

    private static final class TimeWriter extends JsonSerializer<Instant> {
        @Override
        public void serialize(Instant time, JsonGenerator json, SerializerProvider provider) throws IOException {
            json.writeString(ApiTimes.inRange(time).toString());
        }
    }
}
