package dev.holdfast.feature.refs;

import static dev.holdfast.platform.async.Unis.just;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.holdfast.model.ChangeKind;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.refs.RefHistory;
import dev.holdfast.write.policy.PastChangeClassifier;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that reads a repository's ref log. */
@Path("/repositories/{id}/ref-changes")
@Tag(name = "Refs")
public class RefChangesResource {
    private static final String REF = "A full ref name. Without it, all refs but the keep-around ones.";
    private static final String KINDS = "Gives each change its `kind`. A replica walks the history for that.";

    private final Database database;
    private final Catalog catalog;
    private final RefHistory history;
    private final PastChangeClassifier classifier;

    RefChangesResource(Database database, Catalog catalog, RefHistory history, PastChangeClassifier classifier) {
        this.database = database;
        this.catalog = catalog;
        this.history = history;
        this.classifier = classifier;
    }

    public record ListedRefChange(
            @JsonUnwrapped RefHistory.Change entry,

            @Schema(
                    description =
                            "Given with `kinds=true`, unless the new commit has been pruned or no replica can be read.")
            @JsonInclude(JsonInclude.Include.NON_NULL)
            @Nullable
            ChangeKind kind) {}

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRefChanges", summary = "Read the history of refs, newest first")
    public Uni<RestResponse<List<ListedRefChange>>> list(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = REF) @RestQuery @Nullable String ref,
            @Parameter(description = KINDS) @RestQuery boolean kinds,
            @BeanParam Page page) {
        RefName name = ref == null ? null : Input.refName("ref", ref);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> history.list(database, repository.id(), name, page.after(), page.fetch()))
                .chain(entries -> kinds ? withKinds(new RepositoryId(id), entries) : just(listed(entries, Map.of())))
                .map(found -> page.of(found, listed -> listed.entry().key()));
    }

    private Uni<List<ListedRefChange>> withKinds(RepositoryId id, List<RefHistory.Change> entries) {
        List<RefChange> changes =
                entries.stream().map(RefChangesResource::change).toList();
        return classifier.classify(id, changes).map(kinds -> listed(entries, kinds));
    }

    private static List<ListedRefChange> listed(List<RefHistory.Change> entries, Map<RefChange, ChangeKind> kinds) {
        return entries.stream()
                .map(entry -> new ListedRefChange(entry, kinds.get(change(entry))))
                .toList();
    }

    private static RefChange change(RefHistory.Change entry) {
        return new RefChange(entry.name(), entry.oldSha(), entry.newSha());
    }
}
