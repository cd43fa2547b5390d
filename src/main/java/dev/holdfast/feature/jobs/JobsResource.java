package dev.holdfast.feature.jobs;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.HttpEdge;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobBoard;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The REST API of the job queue. */
@Path("/jobs")
@Tag(name = "Jobs")
public class JobsResource {
    private final JobBoard board;

    JobsResource(JobBoard board) {
        this.board = board;
    }

    public static class JobQuery {
        @RestQuery
        @Nullable
        String state;

        @RestQuery
        @Nullable
        String kind;

        @RestQuery
        @Nullable
        String reason;

        @RestQuery("repository_id")
        @Nullable
        Long repositoryId;

        JobFilter given() {
            return new JobFilter(state, kind, reason, repositoryId);
        }
    }

    public record Retried(int retried) {}

    /** The answer to a request that a job will carry out. */
    public static RestResponse<Job> accepted(Job job) {
        return RestResponse.ResponseBuilder.accepted(job)
                .header("Location", HttpEdge.API + "/jobs/" + job.id())
                .build();
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listJobs", summary = "List jobs, oldest first")
    public Uni<RestResponse<List<Job>>> list(@Context Caller caller, @BeanParam JobQuery query, @BeanParam Page page) {
        return board.list(caller, query.given().check(), page.afterNumber(0), page.fetch())
                .map(jobs -> page.of(jobs, Job::id));
    }

    @GET
    @Path("/counts")
    @Needs(Scope.READ)
    @Operation(operationId = "countJobs", summary = "Count unfinished jobs by kind, state and reason")
    public Uni<List<JobBoard.Count>> counts(@Context Caller caller) {
        return board.counts(caller);
    }

    @GET
    @Path("/{id}")
    @Needs(Scope.READ)
    @Operation(operationId = "getJob", summary = "Read one job")
    public Uni<Job> get(@Context Caller caller, @RestPath long id) {
        return board.get(caller, id);
    }

    @POST
    @Path("/{id}/retry")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "retryJob", summary = "Run a dead job again, with all its attempts")
    public Uni<Job> retry(@Context Caller caller, @RestPath long id) {
        return board.retry(caller, id);
    }

    @POST
    @Path("/{id}/run")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "runJob", summary = "Run a job now that waits after a failure")
    public Uni<Job> run(@Context Caller caller, @RestPath long id) {
        return board.runNow(caller, id);
    }

    @POST
    @Path("/retry")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "retryJobs", summary = "Run again every dead job that matches")
    public Uni<Retried> retryAll(
            @Context Caller caller, @BeanParam JobQuery query, @RequestBody(required = false) JobFilter body) {
        return board.retryAll(caller, query.given().and(body).check()).map(Retried::new);
    }
}
