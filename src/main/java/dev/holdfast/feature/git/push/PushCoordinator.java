package dev.holdfast.feature.git.push;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.git.protocol.GitRequest;
import dev.holdfast.feature.git.protocol.KeepAlive;
import dev.holdfast.feature.git.push.ReceivePackHandler.Receive;
import dev.holdfast.feature.git.push.ReceivePackHandler.Received;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The leader of a push, on the client's node. It streams the request to one replica, which stores the pack and holds it against pruning.
 * Then it submits the ref changes to the write path, which copies the objects to a majority. Last, it releases the hold.
 */
@Singleton
public class PushCoordinator {

    private final ReadRouter reads;
    private final ObjectHolder holder;
    private final PeerProtocol protocol;
    private final RefUpdates refUpdates;
    private final MemoryBudget memory;

    PushCoordinator(
            ReadRouter reads, ObjectHolder holder, PeerProtocol protocol, RefUpdates refUpdates, MemoryBudget memory) {

        this.reads = reads;
        this.holder = holder;
        this.protocol = protocol;
        this.refUpdates = refUpdates;
        this.memory = memory;
    }

    /**
     * Runs the push, and returns the report for the client. Keep-alives start once the client is known to read the side band and has
     * sent everything, because a proxy stops passing on a request when the answer begins.
     */
    public Uni<Buffer> receive(GitRequest request, Placement placement, KeepAlive keepAlive) {
        Receive transfer = new Receive(
                placement.target(),
                UUID.randomUUID(),
                request.gzip(),
                placement.repository().quotaBytes());
        MemoryClaim claim = memory.claim();
        Promise<Void> allSent = Promise.promise();
        Multi<Buffer> input = request.input().onCompletion().invoke(() -> allSent.tryComplete());
        Runnable onSideBand = () -> allSent.future().onSuccess(sent -> keepAlive.start());
        // Receiving a pack changes no ref, so any replica that could serve a read may do it.
        return request.deadline()
                .bound(reads.open(placement, transfer, input))
                .chain(opened -> holder.renewing(
                        opened.node(),
                        transfer.target(),
                        transfer.push(),
                        readAnswer(opened.output(), claim, onSideBand)
                                .chain(received -> changeRefs(request, opened.node(), received))))
                .eventually(claim::close);
    }

    /** The replica's answer holds the push's commands. This node keeps them until the push is over, so it claims their memory. */
    private Uni<Received> readAnswer(Multi<Buffer> answer, MemoryClaim claim, Runnable onSideBand) {
        AtomicBoolean first = new AtomicBoolean(true);
        Multi<Buffer> watched = answer.invoke(chunk -> {
            claim.take((long) PushRequest.MEMORY_PER_BYTE * chunk.length());
            if (chunk.length() > 0 && first.getAndSet(false) && chunk.getByte(0) == ReceivePackHandler.SIDE_BAND) {
                onSideBand.run();
            }
        });
        return protocol.result(watched, Received.class);
    }

    private Uni<Buffer> changeRefs(GitRequest request, String packNode, Received received) {
        PushReport report = new PushReport(received.request(), received.objects());
        if (received.refusal() != null) {
            return just(report.packRefused(received.refusal()));
        }
        List<RefChange> changes = report.validChanges();
        if (changes.isEmpty()) {
            scheduleHousekeeping(request.id(), received);
            return just(report.finish(List.of()));
        }
        return refUpdates
                .submit(Submission.of(request.caller(), request.id(), changes, ObjectSource.receivedBy(packNode))
                        .asPush(report.atomic(), received.options()))
                .onItemOrFailure()
                .invoke((result, failure) -> {
                    if (failure != null || !result.refusals().isEmpty()) {
                        scheduleHousekeeping(request.id(), received);
                    }
                })
                .map(result -> report.finish(result.refusals()))
                .onFailure()
                .recoverWithItem(failure -> report.failed(request.output().explain("push", Problem.of(failure))));
    }

    private void scheduleHousekeeping(RepositoryId id, Received received) {
        if (received.objects() > 0) {
            holder.abandonObjects(id);
        }
    }
}
