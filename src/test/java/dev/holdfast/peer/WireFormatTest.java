package dev.holdfast.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.Receipt;
import dev.holdfast.write.Primary;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What nodes of two versions must agree on. */
class WireFormatTest {
    private static final Path AGREED = Path.of("src/test/resources/wire-format.txt");
    private static final Path FOUND = Path.of("target/wire-format.txt");
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    @Storage.WireName("Same")
    record First() implements Storage.Transfer {}

    @Storage.WireName("Same")
    record Second() implements Storage.Transfer {}

    record Nameless() implements Storage.Transfer {}

    @Test
    void namesAndFieldsAreTheAgreedOnes() throws IOException {
        JavaClasses classes = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .withImportOption(new ImportOption.DoNotIncludeJars())
                .importPackages("dev.holdfast");
        // Most requests have one, so it is spelled out only once.
        String target = shape(ReplicaTarget.class);
        List<String> found = Stream.of(
                        implementations(classes, Storage.Call.class).map(WireFormatTest::call),
                        implementations(classes, Storage.Transfer.class)
                                .map(type -> "transfer " + WireNames.of(type) + " " + shape(type)),
                        payloads(classes).map(type -> "payload " + shape(type)))
                .flatMap(lines -> lines)
                .map(line -> line.replace(target, "Target"))
                .distinct()
                .sorted()
                .collect(toCollection(ArrayList::new));
        found.add("Target " + target);
        Files.write(FOUND, found);

        assertThat(found)
                .as(
                        "If the last release and this one still understand each other (docs/architecture.md), copy %s to %s",
                        FOUND, AGREED)
                .containsExactlyElementsOf(Files.readAllLines(AGREED));
    }

    @Test
    void twoRequestsWithOneNameOrOneWithNoneAreRefused() {
        assertThatThrownBy(() -> WireNames.<Class<?>>index(List.of(First.class, Second.class), type -> type))
                .hasMessageContainingAll("First", "Second", "one wire name, Same");
        assertThatThrownBy(() -> WireNames.<Class<?>>index(List.of(Nameless.class), type -> type))
                .hasMessageContaining("Nameless needs a @Storage.WireName");
    }

    @Test
    void aFailureWithAnUnknownCodeIsUnavailableAndKeepsItsWords() {
        String json = """
                {"code": "added_later", "detail": "Why.", "fields": {}, "retry_after_millis": 5, "of_node": false, "more": 1}""";

        Problem problem =
                new PeerProtocol(JSON).decodeFailure(Base64.getEncoder().encodeToString(json.getBytes(UTF_8)));

        assertThat(problem.code()).isEqualTo(ErrorCode.UNAVAILABLE);
        assertThat(problem.detail()).isEqualTo("Why.");
        assertThat(problem.effect()).isEqualTo(Effect.UNKNOWN);
    }

    @Test
    void aFailureKeepsItsEffectAndBlameOnTheWireAndWhenItIsRefined() {
        PeerProtocol protocol = new PeerProtocol(JSON);
        Problem sent = Cause.CONTENDED
                .because("Why.")
                .nothingChanged()
                .blaming(Blame.NODE)
                .with("ref", "refs/heads/main");

        assertThat(protocol.decodeFailure(protocol.encodeFailure(sent)).withDetail("In other words."))
                .returns(Effect.NOTHING, Problem::effect)
                .returns(Blame.NODE, Problem::blame)
                .returns(Cause.CONTENDED, Cause::of)
                .returns(sent.fields(), Problem::fields);
    }

    @Test
    void aTimeOutThatIsTheRequestsOwnFaultIsNotTriedOnAnotherReplica() {
        PeerProtocol protocol = new PeerProtocol(JSON);
        Problem sent = Cause.TIMEOUT.because("Why.").blaming(Blame.REQUEST);

        assertThat(protocol.decodeFailure(protocol.encodeFailure(sent)).blame()).isEqualTo(Blame.REQUEST);
    }

    @Test
    void everyKindOfWriteArrivesAsItWasSent() {
        PeerProtocol protocol = new PeerProtocol(JSON.copy().findAndRegisterModules());
        Sha sha = new Sha("1".repeat(40));
        RepositoryId id = new RepositoryId(7);
        List<Write> writes = List.of(
                new Write.ChangeRefs(
                        List.of(new RefChange(new RefName("refs/heads/main"), null, sha)),
                        true,
                        ObjectSource.receivedBy("a"),
                        "ci",
                        new Ownership("run/7", "test", null),
                        new Receipt(new IdempotencyKey("ci", "key", "hash"), "{}")),
                new Write.KeepNewPins(
                        List.of(new PinIntent(List.of(sha), new Ownership("review", "test", null), null, "ci")), 3),
                new Write.KeepStoredPins(List.of(sha), ObjectSource.inFork(id), Instant.EPOCH, Map.of(sha, "ci")),
                new Write.ReleasePins(List.of(sha), "ci"));

        for (Write write : writes) {
            Primary.Submit sent = new Primary.Submit(id, write);
            assertThat(protocol.<Primary.Submit>decode(protocol.encode(sent), Primary.Submit.class))
                    .isEqualTo(sent);
        }
    }

    @Test
    void anAnswerThatCannotBeReadLeavesTheOutcomeUnknown() {
        assertThatThrownBy(() -> new PeerProtocol(JSON).decode(Buffer.buffer("<html>"), Storage.Done.class))
                .isInstanceOfSatisfying(
                        Problem.class,
                        failure -> assertThat(failure)
                                .returns(Effect.UNKNOWN, Problem::effect)
                                .returns(Blame.NODE, Problem::blame));
    }

    private static Stream<Class<?>> implementations(JavaClasses classes, Class<?> kind) {
        return classes.get(kind).getAllSubclasses().stream()
                .filter(type -> !type.isInterface())
                .map(JavaClass::reflect);
    }

    /** The results of transfers, and failures: the records that are named wherever a peer's JSON is read. */
    private static Stream<Class<?>> payloads(JavaClasses classes) {
        return Stream.of(ClusterStorage.class, PeerProtocol.class, ReadRouter.class, ResolvedRead.class)
                .flatMap(reader -> classes.get(reader).getMethods().stream())
                .filter(method -> List.of("run", "result", "decode").contains(method.getName()))
                .flatMap(method -> method.getCallsOfSelf().stream())
                .<JavaCodeUnit>map(call -> call.getOrigin())
                .flatMap(caller -> caller.getReferencedClassObjects().stream())
                .<Class<?>>map(literal -> literal.getValue().reflect())
                .filter(Class::isRecord);
    }

    private static String call(Class<?> type) {
        JavaType answer = JSON.constructType(type).findTypeParameters(Storage.Call.class)[0];
        return "call " + WireNames.of(type) + " " + shape(type) + " -> " + shape(answer);
    }

    private static String shape(Class<?> type) {
        return shape(JSON.constructType(type));
    }

    /** The JSON of a type, without the name of any class of ours. */
    private static String shape(JavaType type) {
        if (type.isMapLikeType()) {
            return "{" + shape(type.getKeyType()) + " => " + shape(type.getContentType()) + "}";
        }
        if (type.isContainerType()) {
            return "[" + shape(type.getContentType()) + "]";
        }
        if (type.isEnumType()) {
            return Stream.of(type.getRawClass().getEnumConstants())
                    .map(constant -> JSON.valueToTree(constant).asText())
                    .sorted()
                    .collect(joining("|"));
        }
        if (!type.getRawClass().getName().startsWith("dev.holdfast.")) {
            return type.getRawClass().getSimpleName()
                    + type.getBindings().getTypeParameters().stream()
                            .map(parameter -> "<" + shape(parameter) + ">")
                            .collect(joining());
        }
        JsonSubTypes kinds = type.getRawClass().getDeclaredAnnotation(JsonSubTypes.class);
        if (kinds != null) {
            return Stream.of(kinds.value())
                    .map(kind -> kind.name() + " " + shape(kind.value()))
                    .sorted()
                    .collect(joining(" | ", "(", ")"));
        }
        BeanDescription bean = JSON.getSerializationConfig().introspect(type);
        if (bean.findJsonValueAccessor() != null) {
            return shape(bean.findJsonValueAccessor().getType());
        }
        return bean.findProperties().stream()
                .map(field -> field.getName() + ": " + shape(field.getPrimaryType()))
                .sorted()
                .collect(joining(", ", "{", "}"));
    }
}
