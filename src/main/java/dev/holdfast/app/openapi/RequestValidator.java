package dev.holdfast.app.openapi;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.ProblemResponses;
import io.quarkus.smallrye.openapi.runtime.OpenApiConstants;
import io.quarkus.smallrye.openapi.runtime.OpenApiDocumentService;
import io.smallrye.openapi.runtime.io.Format;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/**
 * Lets a request reach a resource only if the OpenAPI document has its path, its method and each of its query parameters. The
 * document is made from the resources, so a new call or parameter needs no entry here. Jakarta REST alone would ignore an unknown
 * parameter, and would not say which methods a path takes.
 */
@Singleton
class RequestValidator {
    /** Those with fewer variables come first, so that {@code /notes/import} is not taken for {@code /notes/{id}}. */
    private final List<DescribedPath> paths;

    RequestValidator(OpenApiDocumentService documents, ObjectMapper json) throws IOException {
        JsonNode document = json.readTree(documents.getDocument(OpenApiConstants.DEFAULT_DOCUMENT_NAME, Format.JSON));
        paths = document.path("paths").properties().stream()
                .map(path -> DescribedPath.of(path.getKey(), path.getValue()))
                .sorted(Comparator.comparingLong(DescribedPath::variables))
                .toList();
    }

    void register(@Observes Router router) {
        router.route().order(HttpEdge.CONTRACT_ORDER).handler(this::enforce);
    }

    private void enforce(RoutingContext context) {
        String path = context.normalizedPath();
        if (path.startsWith(HttpEdge.API)) {
            HttpServerRequest request = context.request();
            try {
                DescribedOperation operation = find(path).operation(request.method().name());
                operation.checkQuery(request.uri());
                operation.input().attachTo(context);
            } catch (Problem refusal) {
                ProblemResponses.send(context, refusal);
                return;
            }
        }
        context.next();
    }

    private DescribedPath find(String path) {
        List<String> segments = DescribedPath.segmentsOf(path);
        return paths.stream()
                .filter(described -> described.matches(segments))
                .findFirst()
                .orElseThrow(() -> ProblemResponses.ofStatus(404));
    }
}
