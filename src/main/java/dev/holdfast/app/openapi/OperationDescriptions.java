package dev.holdfast.app.openapi;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.OASFactory;
import org.eclipse.microprofile.openapi.models.OpenAPI;
import org.eclipse.microprofile.openapi.models.Operation;
import org.eclipse.microprofile.openapi.models.parameters.Parameter;
import org.eclipse.microprofile.openapi.models.responses.APIResponse;
import org.eclipse.microprofile.openapi.models.responses.APIResponses;
import org.jboss.jandex.AnnotationInstance;
import org.jboss.jandex.AnnotationValue;
import org.jboss.jandex.IndexView;
import org.jboss.jandex.MethodInfo;

/** Gives each operation its scope, its status, its paging header and the errors that its shape implies. */
final class OperationDescriptions {
    private static final List<Integer> ERRORS_OF_ALL = List.of(400, 401, 403, 429, 500, 503, 504);

    private final OpenAPI document;
    private final Map<String, MethodInfo> methods = new HashMap<>();

    OperationDescriptions(OpenAPI document, IndexView classes) {
        this.document = document;
        classes.getAnnotations(org.eclipse.microprofile.openapi.annotations.Operation.class).stream()
                .filter(operation -> operation.value("operationId") != null)
                .forEach(operation -> methods.put(
                        operation.value("operationId").asString(),
                        operation.target().asMethod()));
    }

    void complete() {
        document.getPaths().setPathItems(new TreeMap<>(document.getPaths().getPathItems()));
        document.getPaths()
                .getPathItems()
                .forEach((path, item) -> item.getOperations().values().forEach(operation -> complete(path, operation)));
    }

    private void complete(String path, Operation operation) {
        APIResponses responses = operation.getResponses();
        Optional.ofNullable(methods.get(operation.getOperationId()))
                .ifPresent(method -> describeScope(operation, method));
        useDeclaredStatus(responses);
        orderParameters(path, operation);
        if (takes(operation, "cursor")) {
            addHeader(responses.getAPIResponse("200"), "Link");
        }
        addErrors(path, operation);
        responses.setAPIResponses(new TreeMap<>(responses.getAPIResponses()));
    }

    /** Generated clients take them in this order: as in the path, then the required ones, then the rest. */
    private static void orderParameters(String path, Operation operation) {
        if (operation.getParameters() != null) {
            operation.setParameters(operation.getParameters().stream()
                    .sorted(Comparator.comparing((Parameter each) -> each.getIn() != Parameter.In.PATH)
                            .thenComparing(
                                    each -> each.getIn() == Parameter.In.PATH ? path.indexOf("{" + each.getName()) : 0)
                            .thenComparing(each -> !Boolean.TRUE.equals(each.getRequired()))
                            .thenComparing(Parameter::getName, Comparator.nullsLast(Comparator.naturalOrder())))
                    .toList());
        }
    }

    private static void describeScope(Operation operation, MethodInfo method) {
        AnnotationInstance needs =
                requireNonNull(method.annotation(Needs.class), () -> operation.getOperationId() + " lacks @Needs");
        AnnotationValue unlimited = needs.value("unlimited");
        String scope = unlimited != null && unlimited.asBoolean()
                ? "Needs an `admin` token that is not limited to some repositories."
                : "Needs the scope `" + Scope.valueOf(needs.value().asEnum()).label() + "`.";
        operation.setDescription(
                operation.getDescription() == null
                        ? scope
                        : operation.getDescription().strip() + "\n\n" + scope);
    }

    /** The scanner takes every answer for a 200. A 201 or 202 that is declared without content takes its place. */
    private static void useDeclaredStatus(APIResponses responses) {
        for (String status : List.of("201", "202")) {
            APIResponse declared = responses.getAPIResponse(status);
            APIResponse scanned = responses.getAPIResponse("200");
            if (declared != null && declared.getContent() == null && scanned != null) {
                declared.setContent(scanned.getContent());
                responses.removeAPIResponse("200");
            }
        }
    }

    private void addErrors(String path, Operation operation) {
        ERRORS_OF_ALL.forEach(status -> addError(operation, status));
        if (path.contains("{")) {
            addError(operation, 404);
        }
        if (takes(operation, "If-Match")) {
            addError(operation, 412);
        }
        if (operation.getRequestBody() != null) {
            addError(operation, 413);
        }
        operation.getResponses().getAPIResponses().forEach((status, response) -> {
            if (status.matches("[45]\\d\\d")) {
                describeProblem(
                        Integer.parseInt(status), response.getRef() == null ? response : shared(response.getRef()));
            }
        });
    }

    /** The scanner's own 400 says nothing. Any other error that is declared says more than the shared one. */
    private static void addError(Operation operation, int status) {
        if (status == 400 || !operation.getResponses().hasAPIResponse(Integer.toString(status))) {
            operation
                    .getResponses()
                    .addAPIResponse(
                            Integer.toString(status),
                            OASFactory.createAPIResponse().ref("Status" + status));
        }
    }

    private APIResponse shared(String ref) {
        return requireNonNull(
                document.getComponents().getResponses().get(ref.substring(ref.lastIndexOf('/') + 1)), ref);
    }

    /** The example has the code that the description begins with, or else the first of its status. */
    private static void describeProblem(int status, APIResponse response) {
        String description = String.valueOf(response.getDescription());
        ErrorCode code = Stream.of(ErrorCode.values())
                .filter(each -> each.status() == status)
                .max(Comparator.comparing(each -> description.startsWith("`" + each.label())))
                .orElse(ErrorCode.INVALID_ARGUMENT);
        response.setContent(OASFactory.createContent()
                .addMediaType(
                        "application/problem+json",
                        OASFactory.createMediaType()
                                .schema(OASFactory.createSchema().ref("Problem"))
                                .example(code.because("The cause, and the remedy.")
                                        .document())));
        if (code.retryable()) {
            addHeader(response, "Retry-After");
        }
    }

    private static void addHeader(APIResponse response, String name) {
        response.addHeader(name, OASFactory.createHeader().ref(name));
    }

    private static boolean takes(Operation operation, String parameter) {
        return operation.getParameters() != null
                && operation.getParameters().stream().anyMatch(each -> parameter.equals(each.getName()));
    }
}
