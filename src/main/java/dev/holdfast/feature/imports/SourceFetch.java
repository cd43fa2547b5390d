package dev.holdfast.feature.imports;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.backup.staging.ForeignRefs;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.platform.outbound.Download;
import dev.holdfast.platform.outbound.OutboundClient;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.net.URL;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One fetch of a source's branches and tags, by Git's smart HTTP protocol. Every method blocks. Not thread-safe.
 *
 * <p>JGit's transport cannot do this. It resolves the host itself, reads the machine's Git configuration and {@code .netrc}, holds any
 * number of refs in memory, and stores the pack without a quarantine.
 */
final class SourceFetch {
    private static final String TYPE = "application/x-git-upload-pack-";

    /** Some hosts serve the smart protocol only to an agent whose name begins so. */
    private static final String AGENT = "git/2 (Holdfast)";

    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final int MAX_REDIRECTS = 5;
    private static final int MAX_ERROR_BYTES = 4096;

    private final OutboundClient client;
    private final SourceUrl given;
    private final Duration maxSilence;
    private final ImportProgress progress;
    private SourceUrl current;

    SourceFetch(OutboundClient client, SourceUrl source, Duration maxSilence, ImportProgress progress) {
        this.client = client;
        this.given = source;
        this.current = source;
        this.maxSilence = maxSilence;
        this.progress = progress;
    }

    /** Stores the source's objects in the replica, and returns its checked refs. */
    ForeignRefs into(OpenReplica replica, Quarantine quarantine, MemoryClaim memory) throws IOException {
        progress.begin("listing");
        Advertisement listed = list(memory);
        progress.begin("receiving");
        if (!listed.refs().tips().isEmpty()) {
            Map<String, String> headers =
                    Map.of("User-Agent", AGENT, "Content-Type", TYPE + "request", "Accept", TYPE + "result");
            try (SourceAnswer answer = accept(send(current.uploadPack(), headers, listed.fetchRequest()), "result")) {
                SourcePack pack = new SourcePack(answer, given, progress);
                pack.awaitStart();
                quarantine.admit(replica, pack, PackOrigin.CLIENT);
            }
        }
        listed.refs().check(replica.objects());
        return listed.refs();
    }

    /** Only this first request follows redirects, as in Git. */
    private Advertisement list(MemoryClaim memory) {
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            Download download = send(current.refs(), Map.of("User-Agent", AGENT, "Accept", "*/*"), null);
            if (!REDIRECTS.contains(download.status())) {
                try (SourceAnswer answer = accept(download, "advertisement")) {
                    return Advertisement.read(answer, given, memory, progress);
                }
            }
            download.close();
            current = current.redirectedTo(download.header("Location"));
        }
        throw Cause.REFUSED.because("The source redirects more than " + MAX_REDIRECTS + " times.");
    }

    private Download send(URL url, Map<String, String> headers, @Nullable Buffer body) {
        return block(client.download(url, headers, body, maxSilence));
    }

    private SourceAnswer accept(Download download, String kind) {
        SourceAnswer answer = new SourceAnswer(download, maxSilence, progress);
        if (download.status() == 200 && download.header("Content-Type").startsWith(TYPE + kind)) {
            return answer;
        }
        try (answer) {
            throw download.status() == 200
                    ? Cause.REFUSED.because("The source is not a Git repository, or offers only Git's dumb protocol."
                            + " Give the URL that git clone takes, on a server that speaks the smart protocol.")
                    : failure(download.status(), answer.shortText(MAX_ERROR_BYTES));
        }
    }

    private Problem failure(int status, Optional<String> message) {
        String meaning = switch (status) {
            case 401, 403 -> credentialsAdvice();
            case 404, 410 -> " It has no Git repository at this URL, or hides it from these credentials.";
            default -> "";
        };
        boolean passing = status == 408 || status == 429 || (status >= 500 && status != 501);
        return (passing ? Cause.UNAVAILABLE : Cause.REFUSED)
                .because("The source answered " + status + "." + meaning
                        + message.map(text -> " It says: " + given.quote(text)).orElse(""));
    }

    private String credentialsAdvice() {
        if (current.hasCredentials()) {
            return " It does not accept the credentials.";
        }
        return given.hasCredentials()
                ? " It redirected to another scheme or port, where credentials are not sent. Import from that URL."
                : " It needs credentials. Send the import again with a username and a password.";
    }
}
