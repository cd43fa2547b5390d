package dev.holdfast.feature.keeparound;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that pins commits. */
@Path("/keep-around")
@Tag(name = "Keep-around")
public class KeepAroundResource {
    private final KeepAroundService keepAround;

    KeepAroundResource(KeepAroundService keepAround) {
        this.keepAround = keepAround;
    }

    /** The answer. {@code unwrittenShas} lists the commits that are pending or failed in any of the repositories. */
    public record KeepAroundReply(List<KeepAroundResult> results, List<Sha> unwrittenShas) {}

    @POST
    @Needs(Scope.WRITE)
    @Operation(operationId = "keepAround", summary = "Pin commits in one or more repositories")
    public Uni<RestResponse<KeepAroundReply>> keep(@Context Caller caller, KeepAroundRequest request) {
        return keepAround.keep(caller, request).map(KeepAroundResource::reply);
    }

    private static RestResponse<KeepAroundReply> reply(List<KeepAroundResult> results) {
        List<Sha> unwritten = results.stream()
                .filter(result -> result.outcome().unwritten())
                .map(KeepAroundResult::sha)
                .distinct()
                .toList();
        RestResponse.Status status = unwritten.isEmpty() ? RestResponse.Status.OK : RestResponse.Status.ACCEPTED;
        return RestResponse.status(status, new KeepAroundReply(results, unwritten));
    }
}
