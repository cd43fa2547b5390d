package dev.holdfast.feature.git.push;

import static dev.holdfast.platform.async.Unis.just;
import dev.holdfast.feature.git.protocol.StartDeadline;
import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.feature.git.push.ReceivePackHandler.Received;
import dev.holdfast.model.RefChange;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.ObjectSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;

/** Leads a push: its pack goes to one replica and from there to a majority, and then its ref changes go through the write path. */
@Singleton
public class PushService {
    private final RateLimitedLog quiet = new RateLimitedLog(PushService.class);
    private final Database database;
    private final Catalog catalog;
    private final ReadRouter reads;
    private final ClusterStorage storages;
    private final PeerProtocol protocol;
    private final RefUpdates refUpdates;
    private final MemoryBudget memory;

    PushService(
            Database database,
            Catalog catalog,
            ReadRouter reads,
            ClusterStorage storages,
            PeerProtocol protocol,
            RefUpdates refUpdates,
            MemoryBudget memory) {
        this.memory = memory;
        this.database = database;
        this.catalog = catalog;
        this.reads = reads;
        this.storages = storages;
        this.protocol = protocol;
        this.refUpdates = refUpdates;
    }

    /**
     * Gives the report for the client. Keep-alives start once the client is known to read them and has sent everything: a proxy
     * stops passing on a request when its answer begins.
     */
    public Uni<Buffer> receive(
            Placement placement,
            Multi<Buffer> body,
            boolean gzip,
            Caller caller,
            StartDeadline start,
            KeepAlive keepAlive) {
        UUID push = UUID.randomUUID();
        MemoryClaim commands = memory.claim();
        Promise<Void> sent = Promise.promise();
        Multi<Buffer> watched = body.onCompletion().invoke(() -> sent.tryComplete());
        return start.bound(reads.open(placement, new ReceivePackHandler.Receive(placement.target(), push, gzip), watched))
                .chain(opened -> protocol.result(
                                onSideBand(
                                        metered(opened.output(), commands),
                                        () -> sent.future().onSuccess(all -> keepAlive.start())),
                                Received.class)
                        .chain(received -> write(placement, opened.node(), received, caller))
                        .eventually(() -> quiet.start(
                                "Ending a push",
                                storages.of(opened.node())
                                        .call(new ReleaseHoldHandler.Unhold(placement.target(), push)))))
                .eventually(commands::close);
    }

    /** The replica's answer holds the push's commands, which this node keeps until the push is over. */
    private static Multi<Buffer> metered(Multi<Buffer> answer, MemoryClaim commands) {
        return answer.invoke(chunk -> commands.take((long) PushRequest.PARSED_COPIES * chunk.length()));
    }

    private static Multi<Buffer> onSideBand(Multi<Buffer> output, Runnable action) {
        AtomicBoolean first = new AtomicBoolean(true);
        return output.invoke(chunk -> {
            if (chunk.length() > 0 && first.getAndSet(false) && chunk.getByte(0) == ReceivePackHandler.SIDE_BAND) {
                action.run();
            }
        });
    }

    private Uni<Buffer> write(Placement placement, String holder, Received received, Caller caller) {
        PushReport report = new PushReport(received.request(), received.objects());
        if (received.refusal() != null) {
            return just(report.packRefused(received.refusal()));
        }
        List<RefChange> changes = report.validChanges();
        if (changes.isEmpty()) {
            noteLeftovers(placement, received);
            return just(report.finish(List.of()));
        }
        return refUpdates
                .submit(caller, placement.id(), changes, report.atomic(), ObjectSource.receivedBy(holder))
                .onItemOrFailure()
                .invoke((result, failure) -> {
                    if (failure != null || !result.refusals().isEmpty()) {
                        noteLeftovers(placement, received);
                    }
                })
                .map(result -> report.finish(result.refusals()))
                .onFailure()
                .recoverWithItem(failure -> report.failed(Problem.of(failure)));
    }

    /** Housekeeping is otherwise due only after a ref has changed, and would never see the objects of a refused push. */
    private void noteLeftovers(Placement placement, Received received) {
        if (received.objects() > 0) {
            quiet.start(
                    "Scheduling housekeeping", catalog.housekeepWithin(database, placement.id(), Duration.ofDays(1)));
        }
    }
}
