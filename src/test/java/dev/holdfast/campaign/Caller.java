package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.TinyPush;
import dev.holdfast.harness.Wire;
import dev.holdfast.harness.Wire.Answer;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;

/** Makes each call through a random node, and records it with what its answer means. Not thread-safe. */
final class Caller implements AutoCloseable {
    static final String TWIN = "-twin";
    static final String JOURNAL = "journal";

    /** Calls by all callers. */
    static final AtomicLong made = new AtomicLong();

    private static final Pattern REF = Pattern.compile("([0-9a-f]{40}) (refs/\\S+)");
    private static final Pattern CERTAIN_REFUSAL =
            Pattern.compile("was expected|is atomic|lease_held|lease_unavailable|circuit_open|does not have");

    private final List<Wire> wires;
    private final Random random;
    private final Queue<Call> history;

    Caller(List<Node> nodes, Duration patience, Random random, Queue<Call> history) {
        this.wires = nodes.stream().map(node -> new Wire(node, patience)).toList();
        this.random = random;
        this.history = history;
    }

    private interface Request {
        Answer send(Wire wire) throws IOException;
    }

    /** An answer that was not a failure has the result OK, and is for the caller to read further. */
    private record Exchange(Result result, Answer answer, long start, long end) {
        Exchange meaning(Result other) {
            return new Exchange(other, answer, start, end);
        }

        boolean ok() {
            return result == Result.OK;
        }
    }

    /** Gives the refs' new value if the push was acknowledged. */
    Optional<String> push(long repository, String from, List<String> refs) {
        TinyPush push = new TinyPush();
        Exchange exchange = exchange(wire ->
                wire.send("POST", git(repository, "git-receive-pack"), gitHeaders("receive"), push.body(from, refs)));
        String report = exchange.answer().text();
        if (exchange.ok() && !report.contains("ok " + refs.get(0))) {
            exchange = exchange.meaning(
                    report.contains("internal:")
                            ? Result.BROKEN
                            : CERTAIN_REFUSAL.matcher(report).find() ? Result.REFUSED : Result.UNKNOWN);
        }
        record(Kind.WRITE, repository, refs.get(0), from, push.tip(), exchange);
        return exchange.ok() ? Optional.of(push.tip()) : Optional.empty();
    }

    void transact(long repository, String ref, String from, String to) {
        Map<String, String> update = Map.of("name", ref, "old_sha", from, "new_sha", to);
        record(
                Kind.WRITE,
                repository,
                ref,
                from,
                to,
                api("POST", "/repositories/" + repository + "/ref-transactions", Map.of("updates", List.of(update))));
    }

    /** Commits to the journal, which begins at {@code start}. Tells whether the commit was acknowledged. */
    boolean commit(long repository, String key, String file, String start) {
        byte[] body = """
                {"branch": "%s", "start": "%s", "message": "%s", "author": {"name": "Client", "email": "client@example.invalid"},
                 "actions": [{"action": "put", "path": "%s", "content": "%s"}]}""".formatted(JOURNAL, start, key, file, key).getBytes(UTF_8);
        Exchange exchange = exchange(wire -> wire.send(
                "POST", "/api/v1/repositories/" + repository + "/commits", "Idempotency-Key: " + key + "\r\n", body));
        // The commit expects no tip and its key is its own, so nothing can be in conflict with it.
        Exchange judged = exchange.answer().status() == 409 ? exchange.meaning(Result.BROKEN) : exchange;
        record(
                Kind.COMMIT,
                repository,
                key,
                "",
                exchange.ok() ? exchange.answer().json().get("sha").asText() : "",
                judged);
        return exchange.ok();
    }

    /** Reads as Git does, from a replica's disk, and records these refs and their twins. */
    Optional<Map<String, String>> readRefs(long repository, List<String> recorded) {
        Exchange exchange = listRefs(repository);
        Map<String, String> refs = REF.matcher(exchange.answer().text())
                .results()
                .collect(Collectors.toMap(ref -> ref.group(2), ref -> ref.group(1)));
        for (String ref : exchange.ok() ? recorded : recorded.subList(0, 1)) {
            String value = refs.getOrDefault(ref, Call.NO_REF);
            record(Kind.READ_REF, repository, ref, "", value, exchange);
            if (ref.startsWith("refs/heads/")) {
                record(Kind.READ_TWINS, repository, ref, refs.getOrDefault(ref + TWIN, Call.NO_REF), value, exchange);
            }
        }
        return exchange.ok() ? Optional.of(refs) : Optional.empty();
    }

    void pin(long repository, String owner, String sha) {
        Exchange exchange = api(
                "POST",
                "/keep-around",
                Map.of("repositories", List.of(Map.of("id", repository)), "shas", List.of(sha), "owner", owner));
        String outcome = exchange.ok()
                ? exchange.answer().json().at("/results/0/outcome").asText()
                : "";
        Result result = switch (outcome) {
            case "pending", "failed" -> Result.PROMISED;
            case "commit_missing" -> Result.NO_COMMIT;
            case "repository_missing" -> Result.NO_REPOSITORY;
            default -> exchange.result();
        };
        history.add(new Call(
                Kind.PIN,
                repository,
                owner,
                "",
                sha,
                result,
                outcome.isEmpty() ? exchange.answer().text() : outcome,
                exchange.start(),
                exchange.end()));
    }

    void release(long repository, String owner) {
        record(
                Kind.RELEASE,
                repository,
                owner,
                "",
                "",
                api("DELETE", "/repositories/" + repository + "/pins?owner=" + owner, null));
    }

    void readCommit(long repository, String sha) {
        Exchange exchange = api("GET", "/repositories/" + repository + "/commits/" + sha, null);
        boolean garbled = exchange.ok() && !hashOf(exchange.answer().json()).equals(sha);
        record(Kind.READ_COMMIT, repository, "", "", sha, garbled ? exchange.meaning(Result.GARBLED) : exchange);
    }

    void housekeep(long repository, long graceSeconds) {
        record(
                Kind.HOUSEKEEP,
                repository,
                "",
                "",
                Long.toString(graceSeconds),
                api("POST", "/repositories/" + repository + "/housekeeping", Map.of("grace_seconds", graceSeconds)));
    }

    Optional<JsonNode> create(String name) {
        Exchange exchange = api("POST", "/repositories", Map.of("relative_path", name));
        Optional<JsonNode> created = Optional.of(exchange)
                .filter(Exchange::ok)
                .map(done -> done.answer().json());
        record(
                Kind.CREATE,
                created.map(repository -> repository.get("id").asLong()).orElse(0L),
                name,
                "",
                "",
                exchange);
        return created;
    }

    boolean rename(JsonNode repository, String to) {
        Exchange exchange = api(
                "POST",
                "/repositories/rename",
                Map.of("from", repository.get("relative_path").asText(), "to", to));
        record(
                Kind.RENAME,
                repository.get("id").asLong(),
                to,
                identity(repository),
                exchange.ok() ? identity(exchange.answer().json()) : "",
                exchange);
        return exchange.ok();
    }

    boolean delete(long repository) {
        Exchange exchange = api("DELETE", "/repositories/" + repository, null);
        record(Kind.DELETE, repository, "", "", "", exchange);
        return exchange.ok();
    }

    void readSuccessor(long repository) {
        Exchange exchange = listRefs(repository);
        Matcher ref = REF.matcher(exchange.answer().text());
        record(Kind.READ_SUCCESSOR, repository, "", "", ref.find() ? ref.group() : "", exchange);
    }

    @Override
    public void close() {
        wires.forEach(Wire::close);
    }

    private Exchange listRefs(long repository) {
        return exchange(wire -> wire.send(
                "POST",
                git(repository, "git-upload-pack"),
                gitHeaders("upload") + "Git-Protocol: version=2\r\n",
                "0014command=ls-refs\n0000".getBytes(UTF_8)));
    }

    private Exchange api(String method, String path, Object body) {
        return exchange(wire -> wire.call(method, path, body));
    }

    /** A node that refuses the connection has seen nothing, so the next is asked. */
    private Exchange exchange(Request request) {
        made.incrementAndGet();
        long start = System.nanoTime();
        int first = random.nextInt(wires.size());
        for (int i = 0; i < wires.size(); i++) {
            try {
                Answer answer = request.send(wires.get((first + i) % wires.size()));
                return new Exchange(result(answer), answer, start, System.nanoTime());
            } catch (IOException e) {
                if (!(e instanceof ConnectException)) {
                    return new Exchange(Result.UNKNOWN, new Answer(0, e.toString()), start, System.nanoTime());
                }
            }
        }
        return new Exchange(Result.REFUSED, new Answer(0, "No node listens."), start, System.nanoTime());
    }

    private static Result result(Answer answer) {
        return switch (answer.status()) {
            case 200, 201, 202, 204 -> Result.OK;
            case 404 -> answer.text().contains("has no commit") ? Result.NO_COMMIT : Result.NO_REPOSITORY;
            case 409, 429, 503 -> Result.REFUSED;
            case 400 -> CERTAIN_REFUSAL.matcher(answer.text()).find() ? Result.REFUSED : Result.BROKEN;
            case 504 -> Result.UNKNOWN;
            default -> answer.text().contains("corrupt") ? Result.REFUSED : Result.BROKEN;
        };
    }

    private void record(Kind kind, long repository, String subject, String from, String value, Exchange exchange) {
        history.add(new Call(
                kind,
                repository,
                subject,
                from,
                value,
                exchange.result(),
                exchange.ok() ? "" : exchange.answer().text(),
                exchange.start(),
                exchange.end()));
    }

    /** The name that a commit with these fields has. */
    private static String hashOf(JsonNode commit) {
        StringBuilder text = new StringBuilder("tree " + commit.get("tree").asText() + "\n");
        commit.get("parents").forEach(parent -> text.append("parent " + parent.asText() + "\n"));
        for (String role : List.of("author", "committer")) {
            JsonNode person = commit.get(role);
            text.append("%s %s <%s> %d +0000\n"
                    .formatted(
                            role,
                            person.get("name").asText(),
                            person.get("email").asText(),
                            OffsetDateTime.parse(person.get("date").asText()).toEpochSecond()));
        }
        text.append("\n").append(commit.get("message").asText());
        try (ObjectInserter ids = new ObjectInserter.Formatter()) {
            return ids.idFor(Constants.OBJ_COMMIT, text.toString().getBytes(UTF_8))
                    .name();
        }
    }

    private static String identity(JsonNode repository) {
        return repository.get("id") + " " + repository.get("replica_path");
    }

    private static String git(long repository, String service) {
        return "/git/-/" + repository + ".git/" + service;
    }

    private static String gitHeaders(String direction) {
        return "Content-Type: application/x-git-" + direction + "-pack-request\r\n";
    }
}
