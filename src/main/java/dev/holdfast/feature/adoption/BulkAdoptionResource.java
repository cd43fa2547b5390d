package dev.holdfast.feature.adoption;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRunner;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.time.Duration;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that adopts all of a node's untracked directories. */
@Path("/nodes/{name}/adopt")
@Tag(name = "Cluster")
public class BulkAdoptionResource {
    private final Database database;
    private final Membership membership;
    private final MixedVersions versions;
    private final JobQueue jobs;
    private final JobBoard board;
    private final JobRunner runner;
    private final int defaultFactor;

    BulkAdoptionResource(
            Database database,
            Membership membership,
            MixedVersions versions,
            JobQueue jobs,
            JobBoard board,
            JobRunner runner,
            Settings settings) {
        this.database = database;
        this.membership = membership;
        this.versions = versions;
        this.jobs = jobs;
        this.board = board;
        this.runner = runner;
        this.defaultFactor = settings.node().replicationFactor();
    }

    public record AdoptUntracked(
            @Schema(description = "Adopts only below this directory, which is relative to the node's `repositories`.")
            @Nullable
            String prefix,

            @Nullable Long replicationFactor,

            @Schema(description = "Also adopts directories that were replicas, as is needed after a lost database.")
            @Nullable
            Boolean formerReplicas) {}

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "adoptUntracked",
            summary = "Adopt every directory on a node that the catalog does not know")
    public Uni<RestResponse<Job>> adopt(
            @Context Caller caller, @RestPath String name, @RequestBody(required = false) AdoptUntracked body) {
        BulkAdoption request = new BulkAdoption(
                parsePrefix(body.prefix()),
                body.replicationFactor() == null ? defaultFactor : NewRepository.parseFactor(body.replicationFactor()),
                Boolean.TRUE.equals(body.formerReplicas()),
                caller.name());
        return UntrackedResource.node(membership, name)
                .call(() -> versions.requireNone(FeatureLevel.LIFECYCLE, "an adoption job"))
                .chain(node -> enqueue(request.job(node.name())))
                .invoke(runner::poll)
                .map(JobsResource::accepted);
    }

    /** Whoever asks again for the same adoption gets the same job, which keeps its first actor. */
    private Uni<Job> enqueue(JobKey wanted) {
        return board.unfinishedLike(wanted, BulkAdoption.ACTOR)
                .map(earlier -> earlier.map(
                                job -> new JobKey(job.kind(), job.repositoryId(), job.node(), job.arguments()))
                        .orElse(wanted))
                .chain(key -> jobs.enqueue(database, key, Duration.ZERO));
    }

    /** A prefix is the start of the repositories' names too, so it follows their rules. A trailing slash is dropped. */
    private static String parsePrefix(@Nullable String text) {
        return text == null || text.isEmpty()
                ? ""
                : RepositoryName.parse(null, "prefix", text.replaceFirst("(?<=.)/$", ""))
                        .relativePath();
    }
}
