package dev.holdfast.campaign;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.campaign.Recorder.Exchange;
import dev.holdfast.harness.TinyPush;
import dev.holdfast.harness.Unchecked;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes each kind of write, and records it with what its answer means. What a method gives was acknowledged. Not thread-safe. */
final class Writes {
    static final String TWIN = "-twin";
    static final String JOURNAL = "journal";

    private static final Map<String, String> AUTHOR = Map.of("name", "Client", "email", "client@example.invalid");

    private final Recorder recorder;

    /** A commit, and the text of its file. */
    record Pushed(String sha, String content) {}

    record Fork(long id, Exchange call) {}

    Writes(Recorder recorder) {
        this.recorder = recorder;
    }

    /** Whether every push of the ref writes a second one, in the same transaction. */
    static boolean hasTwin(String ref) {
        return ref.startsWith("refs/heads/");
    }

    Optional<Pushed> push(Kind kind, long repository, String ref, String from, TinyPush push) {
        List<String> refs = hasTwin(ref) ? List.of(ref, ref + TWIN) : List.of(ref);
        Exchange exchange = recorder.git(repository, "receive", Unchecked.get(() -> push.body(from, refs)));
        String report = exchange.answer().text();
        if (exchange.ok() && !report.contains("ok " + ref)) {
            exchange = exchange.meaning(
                    report.contains("internal:")
                            ? Result.BROKEN
                            : Recorder.CERTAIN_REFUSAL.matcher(report).find() ? Result.REFUSED : Result.UNKNOWN);
        }
        recorder.record(kind, repository, ref, from, push.tip(), exchange);
        return exchange.ok() ? Optional.of(new Pushed(push.tip(), push.content())) : Optional.empty();
    }

    /** Pushes a new history, which is a forced update if the ref exists. */
    Optional<Pushed> push(long repository, String ref, String from) {
        return push(Kind.PUSH, repository, ref, from, new TinyPush());
    }

    /** A {@link Kind#FAST_FORWARD} does not tell the node of {@code from}. */
    boolean transact(Kind kind, long repository, String key, String ref, String from, String to) {
        Map<String, Object> update = kind == Kind.FAST_FORWARD
                ? Map.of("name", ref, "new_sha", to, "fast_forward", true)
                : Map.of("name", ref, "new_sha", to, "old_sha", from);
        Exchange exchange = recorder.once(
                repository, key, path(repository, "/ref-transactions"), Map.of("updates", List.of(update)));
        recorder.record(kind, repository, ref, from, to, exchange);
        return exchange.ok();
    }

    boolean protect(long repository, String ref) {
        Exchange exchange = recorder.api(
                "PUT", path(repository, "/rules"), List.of(Map.of("pattern", ref, "deny", List.of("force", "delete"))));
        recorder.record(Kind.RULE, repository, ref, "", "", exchange);
        return exchange.ok();
    }

    /** Commits to the journal. */
    Optional<String> commit(long repository, String key, String file) {
        return commit(Kind.COMMIT, repository, key, edit(JOURNAL, key, file));
    }

    /** Begins a branch at the journal's tip, with the change that the merge with this key is to bring. */
    Optional<String> beginTopic(long repository, String key, String file, String branch) {
        Map<String, Object> body = edit(branch, key, file);
        body.put("start", JOURNAL);
        return commit(Kind.BEGIN_TOPIC, repository, key + "/topic", body);
    }

    void merge(long repository, String key, String method, String source) {
        Exchange exchange = recorder.once(
                repository,
                key,
                path(repository, "/merges"),
                Map.of("target", JOURNAL, "source", source, "method", method, "message", key, "author", AUTHOR));
        recorder.record(Kind.MERGE, repository, key, method, shaIn(exchange), exchange);
    }

    void pin(long repository, String owner, String sha) {
        Exchange exchange = recorder.api(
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
        recorder.record(
                Kind.PIN,
                repository,
                owner,
                "",
                sha,
                exchange.meaning(result),
                outcome.isEmpty() ? exchange.answer().text() : outcome);
    }

    void release(long repository, String owner) {
        recorder.record(
                Kind.RELEASE,
                repository,
                owner,
                "",
                "",
                recorder.api("DELETE", path(repository, "/pins?owner=" + owner), null));
    }

    void housekeep(long repository, long graceSeconds) {
        recorder.record(
                Kind.HOUSEKEEP,
                repository,
                "",
                "",
                Long.toString(graceSeconds),
                recorder.api("POST", path(repository, "/housekeeping"), Map.of("grace_seconds", graceSeconds)));
    }

    Optional<JsonNode> create(String name) {
        Exchange exchange = recorder.once(0, name, "/repositories", Map.of("relative_path", name));
        Optional<JsonNode> created = Optional.of(exchange)
                .filter(Exchange::ok)
                .map(done -> done.answer().json());
        recorder.record(
                Kind.CREATE,
                created.map(repository -> repository.get("id").asLong()).orElse(0L),
                name,
                "",
                "",
                exchange);
        return created;
    }

    boolean rename(JsonNode repository, String to) {
        Exchange exchange = recorder.api(
                "POST",
                "/repositories/rename",
                Map.of("from", repository.get("relative_path").asText(), "to", to));
        recorder.record(
                Kind.RENAME,
                repository.get("id").asLong(),
                to,
                identity(repository),
                exchange.ok() ? identity(exchange.answer().json()) : "",
                exchange);
        return exchange.ok();
    }

    Optional<Fork> fork(long parent, String name) {
        Exchange forked = recorder.once(parent, name, path(parent, "/forks"), Map.of("relative_path", name));
        long id = forked.ok() ? forked.answer().json().get("id").asLong() : parent;
        recorder.record(Kind.FORK, id, name, Long.toString(parent), "", forked);
        return forked.ok() ? Optional.of(new Fork(id, forked)) : Optional.empty();
    }

    boolean delete(long repository) {
        return change(Kind.DELETE, repository, "DELETE", "", null);
    }

    boolean undelete(long repository, String name) {
        return change(Kind.UNDELETE, repository, "POST", "/undelete", Map.of("relative_path", name));
    }

    boolean purge(long repository) {
        return change(Kind.PURGE, repository, "DELETE", "?purge=true", null);
    }

    private boolean change(Kind kind, long repository, String method, String below, Object body) {
        Exchange exchange = recorder.api(method, path(repository, below), body);
        recorder.record(kind, repository, "", "", "", exchange);
        return exchange.ok();
    }

    private Optional<String> commit(Kind kind, long repository, String key, Map<String, Object> body) {
        Exchange exchange = recorder.once(repository, key, path(repository, "/commits"), body)
                .checked(answer -> Contents.commitId(answer.json())
                        .equals(answer.json().get("sha").asText()));
        // The commit expects no tip and its key is its own, so nothing can be in conflict with it.
        Exchange judged = exchange.answer().status() == 409 ? exchange.meaning(Result.BROKEN) : exchange;
        recorder.record(kind, repository, key, "", shaIn(exchange), judged);
        return exchange.ok() ? Optional.of(shaIn(exchange)) : Optional.empty();
    }

    private static Map<String, Object> edit(String branch, String key, String file) {
        Map<String, String> put = Map.of("action", "put", "path", file, "content", key);
        return new HashMap<>(Map.of("branch", branch, "message", key, "author", AUTHOR, "actions", List.of(put)));
    }

    private static String shaIn(Exchange exchange) {
        return exchange.ok() ? exchange.answer().json().get("sha").asText() : "";
    }

    private static String identity(JsonNode repository) {
        return repository.get("id") + " " + repository.get("replica_path");
    }

    private static String path(long repository, String below) {
        return "/repositories/" + repository + below;
    }
}
