package dev.holdfast.campaign;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import org.awaitility.core.ConditionTimeoutException;

/** A webhook and its receiver on loopback, which records each delivery. Now and then it answers with an error, or hangs up. */
final class Subscriber implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int FAILS_ONE_IN = 60;

    private final HttpServer server =
            Unchecked.get(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
    private final Rig rig;
    private final History history;
    private final Random random;
    private final long repository;
    private final List<String> types;
    private final String name;
    private final long webhook;
    private final long firstAfter;
    private volatile boolean reliable;
    private volatile long highestTaken;

    /** Subscribes to one repository, or with 0 to all. Nothing may be writing meanwhile. */
    Subscriber(Rig rig, History history, Random random, long repository, String... types) {
        this.rig = rig;
        this.history = history;
        this.random = random;
        this.repository = repository;
        this.types = List.of(types);
        this.name = String.join(",", types);
        server.createContext("/", this::receive);
        server.start();
        Map<String, Object> fields = new HashMap<>(
                Map.of("url", "http://127.0.0.1:" + server.getAddress().getPort() + "/", "types", this.types));
        if (repository != 0) {
            fields.put("repository_ids", List.of(repository));
        }
        this.webhook = rig.call("POST", "/webhooks", fields).json().get("id").asLong();
        this.firstAfter = Long.parseLong(
                rig.call("GET", "/events?after=latest", null).headers().get("holdfast-next-after"));
    }

    /** Reads the feed, and gives the webhook the time to deliver what matches. It may take long, but must not stand still. */
    void catchUp() {
        reliable = true;
        long last = 0;
        long lastMatching = 0;
        for (JsonNode event : rig.list("/events?limit=1000&after=" + firstAfter)) {
            last = event.get("id").asLong();
            if (types.contains(event.get("type").asText())
                    && (repository == 0 || event.get("repository_id").asLong() == repository)) {
                lastMatching = last;
                history.add(
                        Call.note(Kind.EVENT, repository, name, digest(event), Long.toString(last), newValues(event)));
            }
        }
        try {
            while (highestTaken < lastMatching) {
                long before = highestTaken;
                await().atMost(Rig.CONVERGENCE)
                        .pollInterval(Duration.ofMillis(20))
                        .until(() -> highestTaken > before);
            }
        } catch (ConditionTimeoutException stuck) {
            // The checker names the events that are missing.
        }
        history.add(Call.note(Kind.FEED_READ, repository, name, Long.toString(firstAfter), Long.toString(last), ""));
    }

    void unsubscribe() {
        rig.call("DELETE", "/webhooks/" + webhook, null);
    }

    @Override
    public void close() {
        server.stop(0);
    }

    /** A delivery is recorded before it is answered, so the history has the deliveries in the order that the nodes saw. */
    private void receive(HttpExchange exchange) throws IOException {
        try (exchange) {
            JsonNode event = JSON.readTree(exchange.getRequestBody().readAllBytes());
            long id = event.get("id").asLong();
            boolean taken = reliable || random.nextInt(FAILS_ONE_IN) != 0;
            long now = System.nanoTime();
            history.add(new Call(
                    Kind.DELIVERY,
                    repository,
                    name,
                    digest(event),
                    Long.toString(id),
                    taken ? Result.OK : Result.REFUSED,
                    "",
                    now,
                    now));
            if (taken) {
                highestTaken = Math.max(highestTaken, id);
                exchange.sendResponseHeaders(204, -1);
            } else if (random.nextBoolean()) {
                exchange.sendResponseHeaders(500, -1);
            } else {
                throw new IOException("The receiver hangs up.");
            }
        }
    }

    private static String digest(JsonNode event) {
        return Contents.blobId(event.toString());
    }

    private static String newValues(JsonNode event) {
        StringJoiner values = new StringJoiner(" ");
        event.path("changes")
                .forEach(change -> values.add(change.get("name").asText() + "="
                        + change.path("new_sha").asText()));
        return values.toString();
    }
}
