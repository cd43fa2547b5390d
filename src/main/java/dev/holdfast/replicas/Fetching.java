package dev.holdfast.replicas;

import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;

/** Has a replica fetch objects from another. It goes on even if whoever asked gives up, so a retry finds them there. */
@Singleton
public class Fetching implements Storage.TransferHandler<Fetching.Fetch> {
    private final Serving serving;
    private final Pulls pulls;
    private final PeerProtocol protocol;

    Fetching(Serving serving, Pulls pulls, PeerProtocol protocol) {
        this.serving = serving;
        this.pulls = pulls;
        this.protocol = protocol;
    }

    /** The replica of {@code target} is to get {@code wants} from the replica of {@code source} on {@code node}. Its output is a {@link Storage.Done}. */
    @Storage.WireName("Fetch")
    public record Fetch(Target target, List<Sha> wants, Target source, String node) implements Storage.Transfer {}

    @Override
    public Class<Fetch> type() {
        return Fetch.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Fetch fetch, Multi<Buffer> input) {
        return serving.call(fetch.target(), LocalReplica::stamp)
                .map(ready -> pulls.from(fetch.node(), fetch.source(), fetch.target(), fetch.wants())
                        .map(done -> protocol.encode(new Storage.Done()))
                        .toMulti());
    }
}
