package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobRunner;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that sets the replication factor of many repositories. */
@Path("/repositories/replication-factor")
@Tag(name = "Cluster")
public class ReplicationFactorResource {
    private final Database database;
    private final Catalog catalog;
    private final Membership membership;
    private final FactorChangeJob changes;
    private final JobRunner runner;

    ReplicationFactorResource(
            Database database, Catalog catalog, Membership membership, FactorChangeJob changes, JobRunner runner) {
        this.database = database;
        this.catalog = catalog;
        this.membership = membership;
        this.changes = changes;
        this.runner = runner;
    }

    public record SetReplicationFactor(
            @Schema(required = true) @Nullable Long replicationFactor,

            @Schema(description = "Changes only this virtual storage. If left out, all of them.") @Nullable
            String virtualStorage,

            @Schema(description = "Changes only the repositories whose names begin with this.") @Nullable
            String prefix,

            @Schema(description = "Changes only these repositories, of which there may be 10,000.") @Nullable
            List<@Nullable Long> repositoryIds) {}

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "setReplicationFactor", summary = "Change the replication factor of many repositories")
    public Uni<RestResponse<Job>> set(SetReplicationFactor body) {
        int factor = NewRepository.parseFactor(Input.required("replication_factor", body.replicationFactor()));
        RepositorySelection selection =
                RepositorySelection.parse(body.virtualStorage(), body.prefix(), body.repositoryIds());
        return whenPresent(Optional.ofNullable(selection.virtualStorage()), this::requireStorage)
                .chain(() -> whenPresent(Optional.ofNullable(selection.ids()), this::requireRepositories))
                .chain(() -> changes.enqueue(factor, selection))
                .invoke(runner::poll)
                .map(JobsResource::accepted);
    }

    private Uni<Void> requireStorage(String name) {
        return membership
                .refresh()
                .chain(nodes -> failIf(
                        nodes.stream().noneMatch(node -> node.virtualStorage().equals(name)),
                        () -> Input.invalid("virtual_storage", "must be one of those in GET /api/v1/nodes")));
    }

    private Uni<Void> requireRepositories(List<Long> ids) {
        List<RepositoryId> named = ids.stream().map(RepositoryId::new).toList();
        return database.transaction(transaction -> catalog.lockAgainstDeletion(transaction, named))
                .map(Set::copyOf)
                .map(existing ->
                        named.stream().filter(id -> !existing.contains(id)).findFirst())
                .chain(unknown ->
                        whenPresent(unknown, id -> Repository.notFound(id).uni()));
    }
}
