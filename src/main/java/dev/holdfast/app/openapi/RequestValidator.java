package dev.holdfast.app.openapi;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.http.DescribedOperation;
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
 * The check of API requests against the OpenAPI document. A request reaches a resource only if the document has its path, its method and
 * each of its query parameters. Jakarta REST alone would ignore an unknown parameter, and would not say which methods a path takes. The
 * document is made from the resources, so a new call or parameter needs no entry here.
 */
@Singleton
class RequestValidator {
    /** Paths with fewer variables come first, so that {@code /notes/import} is not taken for {@code /notes/{id}}. */
    private final List<DescribedPath> paths;

    RequestValidator(OpenApiDocumentService documents, ObjectMapper json) throws IOException {
        JsonNode document = json.readTree(documents.getDocument(OpenApiConstants.DEFAULT_DOCUMENT_NAME, Format.JSON));
        paths = document.path("paths").properties().stream()
                .map(path -> DescribedPath.of(path.getKey(), path.getValue()))
                .sorted(Comparator.comparingLong(DescribedPath::variables))
                .toList();
    }

    void register(@Observes Router router) {
        router.route().order(HttpEdge.VALIDATION_ORDER).handler(HttpEdge.check(this::validate));
    }

    private void validate(RoutingContext context) {
        String path = context.normalizedPath();
        if (path.startsWith(HttpEdge.API)) {
            HttpServerRequest request = context.request();
            DescribedOperation operation = find(path).operation(request.method().name());
            operation.checkQuery(request.uri());
            operation.attachTo(context);
        }
    }

    private DescribedPath find(String path) {
        List<String> segments = DescribedPath.segmentsOf(path);
        for (DescribedPath described : paths) {
            if (described.matches(segments)) {
                return described;
            }
        }
        throw ProblemResponses.ofStatus(404);
    }
}
