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
import org.eclipse.microprofile.openapi.models.PathItem;
import org.eclipse.microprofile.openapi.models.media.MediaType;
import org.eclipse.microprofile.openapi.models.parameters.Parameter;
import org.eclipse.microprofile.openapi.models.responses.APIResponse;
import org.eclipse.microprofile.openapi.models.responses.APIResponses;
import org.jboss.jandex.AnnotationInstance;
import org.jboss.jandex.AnnotationValue;
import org.jboss.jandex.IndexView;
import org.jboss.jandex.MethodInfo;

/** The part of {@link DocumentFilter} that gives each operation its scope, its status, its paging header and its errors. */
final class OperationDescriptions {
    private static final List<String> COMMON_ERRORS = List.of("400", "401", "403", "429", "500", "503", "504");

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
        Map<String, PathItem> paths = new TreeMap<>(document.getPaths().getPathItems());
        document.getPaths().setPathItems(paths);
        paths.forEach((path, item) -> item.getOperations().values().forEach(operation -> complete(path, operation)));
    }

    private void complete(String path, Operation operation) {
        APIResponses responses = operation.getResponses();
        Optional.ofNullable(methods.get(operation.getOperationId()))
                .ifPresent(method -> describeScope(operation, method));
        useDeclaredStatus(responses);
        if (operation.getTags() != null && operation.getTags().contains("Reading")) {
            describeRead(operation);
        }
        orderParameters(path, operation);
        if (takes(operation, "cursor")) {
            addHeader(responses.getAPIResponse("200"), "Link");
        }
        addErrors(path, operation);
        responses.setAPIResponses(new TreeMap<>(responses.getAPIResponses()));
    }

    /** Every read of history has an ETag and limits. One that takes revisions names its commit, and cannot look back for ever. */
    private static void describeRead(Operation operation) {
        APIResponses responses = operation.getResponses();
        operation.addParameter(OASFactory.createParameter().ref("If-None-Match"));
        addHeader(responses.getAPIResponse("200"), "ETag");
        responses.addAPIResponse("304", OASFactory.createAPIResponse().ref("NotModified"));
        addError(responses, "413");
        if (takes(operation, "at")) {
            addHeader(responses.getAPIResponse("200"), "Holdfast-Commit");
            responses.addAPIResponse("409", OASFactory.createAPIResponse().ref("BeforeRefLog"));
        }
    }

    /** Generated clients take parameters in the document's order: those of the path, then the required ones, then the rest. */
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
        String own = operation.getDescription();
        operation.setDescription(own == null ? scope : own.strip() + "\n\n" + scope);
    }

    /** SmallRye's annotation scanner describes every answer as a 200. A 201 or 202 that is declared without content replaces that 200. */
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
        APIResponses responses = operation.getResponses();
        COMMON_ERRORS.forEach(status -> addError(responses, status));
        if (path.contains("{")) {
            addError(responses, "404");
        }
        if (takes(operation, "If-Match")) {
            addError(responses, "412");
        }
        if (operation.getRequestBody() != null) {
            addError(responses, "413");
        }
        responses.getAPIResponses().forEach((status, response) -> {
            if (status.matches("[45]\\d\\d")) {
                describeProblem(Integer.parseInt(status), resolve(response));
            }
        });
    }

    /** Adds the shared description of an error, unless the operation declares its own. The scanner's empty 400 is always replaced. */
    private static void addError(APIResponses responses, String status) {
        if (status.equals("400") || !responses.hasAPIResponse(status)) {
            responses.addAPIResponse(status, OASFactory.createAPIResponse().ref("Status" + status));
        }
    }

    private APIResponse resolve(APIResponse response) {
        String ref = response.getRef();
        Map<String, APIResponse> shared = document.getComponents().getResponses();
        return ref == null ? response : requireNonNull(shared.get(ref.substring(ref.lastIndexOf('/') + 1)), ref);
    }

    /** The example uses the error code that the description begins with, or else the first code that has this status. */
    private static void describeProblem(int status, APIResponse response) {
        String description = String.valueOf(response.getDescription());
        ErrorCode code = Stream.of(ErrorCode.values())
                .filter(each -> each.status() == status)
                .max(Comparator.comparing(each -> description.startsWith("`" + each.label())))
                .orElse(ErrorCode.INVALID_ARGUMENT);
        MediaType problem = OASFactory.createMediaType()
                .schema(OASFactory.createSchema().ref("Problem"))
                .example(code.because("The cause, and the remedy.").document());
        response.setContent(OASFactory.createContent().addMediaType("application/problem+json", problem));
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
