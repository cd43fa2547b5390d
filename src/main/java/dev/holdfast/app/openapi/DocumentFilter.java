package dev.holdfast.app.openapi;

import io.quarkus.smallrye.openapi.OpenApiFilter;
import org.eclipse.microprofile.openapi.OASFilter;
import org.eclipse.microprofile.openapi.models.OpenAPI;
import org.jboss.jandex.IndexView;

/**
 * The last step in building the OpenAPI document, which has three sources. The resources give routes and types, {@code
 * META-INF/openapi.yaml} gives what is particular to one call, and this filter adds what follows from the API's conventions.
 */
@OpenApiFilter(stages = OpenApiFilter.RunStage.BUILD)
public class DocumentFilter implements OASFilter {
    private final IndexView classes;

    public DocumentFilter(IndexView classes) {
        this.classes = classes;
    }

    @Override
    public void filterOpenAPI(OpenAPI document) {
        new SchemaDescriptions(document, classes).complete();
        new OperationDescriptions(document, classes).complete();
    }
}
