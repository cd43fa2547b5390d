package dev.holdfast.feature.git;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.git.fetch.ProtocolV2;
import dev.holdfast.feature.git.fetch.UploadPackHandler.Upload;
import dev.holdfast.feature.git.protocol.AdvertisementHandler.Advertise;
import dev.holdfast.feature.git.protocol.GitRequest;
import dev.holdfast.feature.git.protocol.HiddenRefs;
import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.feature.git.push.PushCoordinator;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Catalog.PlacementWithHiddenRefs;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.PolicyLookup;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.function.Function;

/**
 * Git's protocol, for any transport. Each call answers one request and keeps no state, like Git's {@code --stateless-rpc}.
 *
 * <p>A call streams to the request's output, and its result is the bytes with which the transport must end that output. A short answer
 * lies wholly in the result, so that it can leave in one piece. A request that is refused quickly fails before any byte is written.
 */
@Singleton
public class GitService {
    private final Vertx vertx;
    private final Catalog catalog;
    private final ReadRouter reads;
    private final PushCoordinator pushes;
    private final Capacity capacity;
    private final PolicyLookup policies;

    GitService(
            Vertx vertx,
            Catalog catalog,
            ReadRouter reads,
            PushCoordinator pushes,
            Capacity capacity,
            PolicyLookup policies) {
        this.vertx = vertx;
        this.catalog = catalog;
        this.reads = reads;
        this.pushes = pushes;
        this.capacity = capacity;
        this.policies = policies;
    }

    /** Opens a fetch or a push with the list of refs. A fetch in protocol 2 gets only the capabilities. */
    public Uni<Buffer> advertise(GitRequest request, boolean push) {
        return admit(request, push ? Scope.PUSH : Scope.READ, found -> {
            if (!push && request.version2()) {
                return just(ProtocolV2.capabilities());
            }
            Placement placement = found.placement();
            Uni<Multi<Buffer>> refs = hiddenFrom(request.caller(), found, push)
                    .chain(hidden -> reads.output(placement, new Advertise(placement.target(), push, hidden)));
            return request.deadline().bound(refs).chain(request.output()::write).replaceWith(Buffer::buffer);
        });
    }

    /** Answers one request of a fetch or a clone. */
    public Uni<Buffer> uploadPack(GitRequest request) {
        return admit(request, Scope.READ, found -> {
            Placement placement = found.placement();
            HiddenRefs hidden = HiddenRefs.inFetch(found.hidden());
            Upload upload = new Upload(placement.target(), request.version2(), request.gzip(), hidden);
            KeepAlive keepAlive = new KeepAlive(vertx, request.output());
            return request.deadline()
                    .bound(reads.open(placement, upload, request.input()))
                    .chain(opened -> keepAlive.relay(opened.output()))
                    .replaceWith(Buffer::buffer);
        });
    }

    /** Takes a push, and answers with its report. */
    public Uni<Buffer> receivePack(GitRequest request) {
        return admit(request, Scope.PUSH, found -> {
            KeepAlive keepAlive = new KeepAlive(vertx, request.output());
            return keepAlive.during(pushes.receive(request, found.placement(), keepAlive));
        });
    }

    private Uni<HiddenRefs> hiddenFrom(Caller caller, PlacementWithHiddenRefs found, boolean push) {
        if (!push || found.hidden().isEmpty()) {
            return just(HiddenRefs.inFetch(found.hidden()));
        }
        return policies.of(found.placement().id())
                .map(stored -> HiddenRefs.inPush(stored.binding(caller), caller.refs()));
    }

    /** Checks the caller's scope, and runs the work within the repository's share of this node's requests. */
    private Uni<Buffer> admit(
            GitRequest request, Scope needed, Function<PlacementWithHiddenRefs, Uni<? extends Buffer>> work) {
        request.caller().require(needed);
        return capacity.inRepository(
                request.id(),
                () -> request.deadline()
                        .bound(catalog.withHiddenRefs(request.id()))
                        .chain(work));
    }
}
