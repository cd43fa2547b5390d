package dev.holdfast.app.openapi;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.ErrorCode;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.eclipse.microprofile.openapi.OASFactory;
import org.eclipse.microprofile.openapi.models.Components;
import org.eclipse.microprofile.openapi.models.OpenAPI;
import org.eclipse.microprofile.openapi.models.media.Schema;
import org.eclipse.microprofile.openapi.models.media.Schema.SchemaType;
import org.jboss.jandex.AnnotationInstance;
import org.jboss.jandex.AnnotationValue;
import org.jboss.jandex.ClassInfo;
import org.jboss.jandex.DotName;
import org.jboss.jandex.IndexView;
import org.jboss.jandex.RecordComponentInfo;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@link DocumentFilter} that makes the schemas match the real JSON. Value types become scalars, and JSpecify's annotations
 * tell which fields may be null.
 */
final class SchemaDescriptions {
    private static final String EXAMPLES = "x-field-examples";
    private static final Map<String, Consumer<Schema>> SCALARS = Map.of(
            "Sha", schema -> type(schema, SchemaType.STRING).pattern("^[0-9a-f]{40}$"),
            "RefName", schema -> type(schema, SchemaType.STRING),
            "RefPattern", schema -> type(schema, SchemaType.STRING),
            "RepositoryId", schema -> type(schema, SchemaType.INTEGER).format("int64"),
            "Instant", schema -> type(schema, SchemaType.STRING).format("date-time"),
            "OffsetDateTime", schema -> type(schema, SchemaType.STRING).format("date-time"));

    private final Components components;
    private final IndexView classes;
    private final Map<?, ?> examples;

    SchemaDescriptions(OpenAPI document, IndexView classes) {
        this.components = document.getComponents();
        this.classes = classes;
        this.examples = (Map<?, ?>) document.getExtension(EXAMPLES);
        document.removeExtension(EXAMPLES);
    }

    void complete() {
        SCALARS.keySet().forEach(components::removeSchema);
        components.getSchemas().forEach((name, schema) -> {
            if (schema.getProperties() != null) {
                schema.getProperties().forEach(this::completeField);
                recordOf(name, schema)
                        .ifPresent(type -> type.recordComponentsInDeclarationOrder()
                                .forEach(component -> markNulls(schema, component)));
            }
        });
        // ForeignId is a string or a number in JSON, but the scanner describes the JsonNode that the record holds.
        List.of("JsonNode", "JsonNodeType").forEach(components::removeSchema);
        Schema foreignId = OASFactory.createSchema()
                .description("Text of up to 255 bytes. A whole number is taken as its digits.")
                .addOneOf(type(OASFactory.createSchema(), SchemaType.STRING))
                .addOneOf(type(OASFactory.createSchema(), SchemaType.INTEGER).format("int64"));
        components.addSchema("ForeignId", foreignId);
        requireNonNull(components.getSchemas().get("ErrorCode"))
                .setEnumeration(List.<Object>copyOf(EnumLabels.all(ErrorCode.class)));
    }

    private void completeField(String name, Schema field) {
        inlineScalar(field);
        if (field.getItems() != null) {
            inlineScalar(field.getItems());
        }
        Object example = examples.get(name);
        SchemaType type = example instanceof Number ? SchemaType.INTEGER : SchemaType.STRING;
        if (example != null && field.getType() != null && field.getType().contains(type)) {
            field.setExamples(List.of(example));
        }
    }

    private static void inlineScalar(Schema field) {
        String ref = field.getRef();
        if (ref == null) {
            return;
        }
        field.setType((List<SchemaType>) null);
        Consumer<Schema> scalar = SCALARS.get(ref.substring(ref.lastIndexOf('/') + 1));
        if (scalar != null) {
            field.setRef(null);
            scalar.accept(field);
        }
    }

    /**
     * A field that is declared as required stays so. In a request it is {@code @Nullable} only so that its absence can be refused by name.
     */
    private void markNulls(Schema schema, RecordComponentInfo component) {
        if (component.field().hasAnnotation(JsonUnwrapped.class)) {
            classes.getClassByName(component.type().name())
                    .recordComponents()
                    .forEach(inner -> markNulls(schema, inner));
        }
        String name = jsonName(component);
        Schema field = schema.getProperties().get(name);
        if (field == null
                || (schema.getRequired() != null && schema.getRequired().contains(name))) {
            return;
        }
        if (!component.field().type().hasAnnotation(DotName.createSimple(Nullable.class))) {
            schema.addRequired(name);
        } else if (!component.field().hasAnnotation(JsonInclude.class)
                && !component.declaringClass().hasDeclaredAnnotation(JsonInclude.class)) {
            allowNull(field);
        }
    }

    private static void allowNull(Schema field) {
        if (field.getRef() != null) {
            field.setAnyOf(List.of(
                    OASFactory.createSchema().ref(field.getRef()), type(OASFactory.createSchema(), SchemaType.NULL)));
            field.setRef(null);
        } else if (field.getType() != null && !field.getType().contains(SchemaType.NULL)) {
            field.addType(SchemaType.NULL);
        }
    }

    /** The record behind a schema. If several records have the schema's name, the one with most of its fields is taken. */
    private Optional<ClassInfo> recordOf(String name, Schema schema) {
        return classes.getKnownClasses().stream()
                .filter(type -> type.isRecord()
                        && type.name().toString().startsWith("dev.holdfast.")
                        && schemaName(type).equals(name))
                .max(Comparator.comparingLong(type -> type.recordComponents().stream()
                        .map(SchemaDescriptions::jsonName)
                        .filter(schema.getProperties()::containsKey)
                        .count()));
    }

    private static String schemaName(ClassInfo type) {
        AnnotationInstance schema =
                type.declaredAnnotation(org.eclipse.microprofile.openapi.annotations.media.Schema.class);
        AnnotationValue name = schema == null ? null : schema.value("name");
        return name == null ? type.simpleName() : name.asString();
    }

    private static String jsonName(RecordComponentInfo component) {
        return PropertyNamingStrategies.SnakeCaseStrategy.INSTANCE.translate(component.name());
    }

    private static Schema type(Schema schema, SchemaType type) {
        return schema.type(List.of(type));
    }
}
