package dev.holdfast.platform.config;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that an operator can set, checked and complete: the URLs of embedded stores and a generated admin token
 * are already filled in. docs/settings.md describes each.
 *
 * @param webhookTimeout how long a webhook's receiver has to answer
 */
public record Settings(
        Path dataDir,
        Secret databaseUrl,
        Secret adminToken,
        Node node,
        Storage storage,
        Upkeep upkeep,
        Retries retries,
        Duration webhookTimeout,
        Stop stop,
        Telemetry telemetry,
        Map<String, Secret> migrationDatabases) {

    /**
     * Who this node is. Without a {@code cluster} it is the only one.
     *
     * @param maxRequests the limit on clients' requests in flight
     */
    public record Node(
            String name,
            String virtualStorage,
            int replicationFactor,
            int maxRequests,
            @Nullable Cluster cluster) {}

    /**
     * How this node takes part in a cluster.
     *
     * @param url where peers reach this node
     * @param trustedCertificates a PEM file to check the certificates of {@code https} URLs against, in place of the system's
     * @param replaceAfter how long a node may stay away before its replicas are replaced
     */
    public record Cluster(URI url, Secret secret, @Nullable Path trustedCertificates, Duration replaceAfter) {}

    /**
     * Limits on calls to a node's storage.
     *
     * @param timeout the deadline of one storage call
     * @param maxCalls the limit on calls in flight to one node
     * @param maxTransfers the limit on transfers that this node serves at once
     * @param readTimeout how long a read of history may work without sending a byte
     * @param circuitOpenFor how long a breaker stays open before it lets a trial call through
     * @param minFreeBytes below this much free disk space, writes are refused
     */
    public record Storage(
            Duration timeout,
            int maxCalls,
            int maxTransfers,
            Duration readTimeout,
            Duration circuitOpenFor,
            long minFreeBytes,
            long maxPackBytes) {}

    /**
     * How long things are kept.
     *
     * @param grace how long an unreachable object stays
     * @param removeAfter how long the files of a deleted repository stay
     * @param history how long the ref log and the event feed reach back
     * @param verifyEvery how often each replica is verified in the background
     */
    public record Upkeep(Duration grace, Duration removeAfter, Duration history, Duration verifyEvery) {}

    /** A job is retried {@code limit} times, after {@code firstDelay} and then twice as long each time. */
    public record Retries(int limit, Duration firstDelay) {}

    /**
     * How a node drains.
     *
     * @param delay how long the node goes on serving after it has begun to report that it is not ready
     * @param timeout how long requests in flight then have to finish
     */
    public record Stop(Duration delay, Duration timeout) {}

    /**
     * What the node tells about itself.
     *
     * @param tracesUrl an OTLP collector; without one nothing is traced
     * @param tracedPercent the share of requests that begin a trace
     */
    public record Telemetry(boolean jsonLogs, @Nullable URI tracesUrl, int tracedPercent) {}

    /** The node's disk: the directory that holds its replicas. */
    public Path repositoriesDir() {
        return dataDir.resolve("repositories");
    }
}
