package dev.holdfast.feature.merging;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.disk.LimitedInputStream;
import dev.holdfast.disk.SubscribingInputStream;
import dev.holdfast.disk.replica.Haves;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;

/** Lets a read see objects of another repository, without storing them. That repository need have no replica on this node. */
@Singleton
public class ObjectBorrower {
    private final ReadRouter router;
    private final Vertx vertx;
    private final Duration timeout;
    private final long maxBytes;

    ObjectBorrower(ReadRouter router, Vertx vertx, Settings settings) {
        this.router = router;
        this.vertx = vertx;
        this.timeout = settings.storage().readTimeout();
        this.maxBytes = settings.storage().maxPackBytes();
    }

    /**
     * Fetches those of the objects that the read lacks and the lender has, with what they reach. Blocks.
     *
     * @param tip a commit of the read's, whose history the objects probably share
     */
    public void borrow(ReadContext read, Placement lender, List<Sha> objects, Sha tip) throws IOException {
        List<Sha> wants = List.copyOf(read.absent(objects));
        if (wants.isEmpty()) {
            return;
        }
        List<Sha> haves = Haves.forFork(read.replica(), tip.objectId());
        Multi<Buffer> pack = fetch(lender, new ObjectLender.LendObjects(lender.target(), wants, haves));
        try (InputStream in =
                new LimitedInputStream(new SubscribingInputStream(pack, timeout), bytes -> requireFits(read, bytes))) {
            read.borrow(in);
        }
    }

    private Multi<Buffer> fetch(Placement lender, ObjectLender.LendObjects request) {
        Context loop = vertx.getOrCreateContext();
        return deferred(() -> router.output(lender, request))
                .runSubscriptionOn(step -> RequestId.runOn(loop, step))
                .onItem()
                .transformToMulti(output -> output)
                .onFailure(Problem::blamesStorage)
                .transform(failure -> blameLender(lender, failure));
    }

    /** Rewraps the lender's failure, so that it is neither taken for damage to this replica nor counted against this node. */
    private static Problem blameLender(Placement lender, Throwable failure) {
        return Cause.UNAVAILABLE.because("Objects could not be read from repository " + lender.id() + ". "
                + Problem.of(failure).detail());
    }

    private void requireFits(ReadContext read, long bytes) {
        read.checkLimit();
        if (bytes > maxBytes) {
            throw ErrorCode.TOO_LARGE.because("The source has over " + maxBytes
                    + " bytes that this repository lacks, which is too much for a dry run. Pin the source here first.");
        }
    }
}
