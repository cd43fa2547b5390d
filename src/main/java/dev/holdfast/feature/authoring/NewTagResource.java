package dev.holdfast.feature.authoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.authoring.AnnotatedTagHandler.Annotation;
import dev.holdfast.feature.editing.RefInput;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.branches.TagView;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that makes a tag. */
@Path("/repositories/{id}/tags")
@Tag(name = "Writing")
public class NewTagResource {
    private final RevisionResolver revisions;
    private final TagCreator creator;
    private final Idempotency idempotency;

    NewTagResource(RevisionResolver revisions, TagCreator creator, Idempotency idempotency) {
        this.revisions = revisions;
        this.creator = creator;
        this.idempotency = idempotency;
    }

    @POST
    @Needs(Scope.PUSH)
    @Operation(operationId = "createTag", summary = "Tag a commit")
    public Uni<RestResponse<TagView>> create(
            @Context Caller caller, @RestPath long id, @BeanParam IdempotentRequest retry, TagRequest request) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        RefName ref = RefInput.tag("name", request.name());
        Revision rev = Revision.parse("rev", request.rev());
        Annotation annotation = request.checkAnnotation();
        IdempotencyKey key = idempotency.key(retry, request);
        return idempotency
                .once(
                        key,
                        TagView.class,
                        () -> revisions
                                .commit(repository, rev)
                                .chain(commit -> creator.create(
                                        new TagCreator.NewTag(caller, repository, ref, commit, key), annotation)))
                .map(tag -> Created.at(
                        repository,
                        "/tags/" + TreePath.of(tag.name().getBytes(UTF_8)).encoded(),
                        tag));
    }
}
