package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.campaign.Recorder.Exchange;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.TinyPush;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;

/** Makes each kind of call, and records it with what its answer means. Not thread-safe. */
final class Caller implements AutoCloseable {
    static final String TWIN = "-twin";
    static final String JOURNAL = "journal";

    private static final Pattern REF = Pattern.compile("([0-9a-f]{40}) (refs/\\S+)");
    private final Recorder recorder;

    Caller(List<Node> nodes, Duration patience, Random random, Queue<Call> history) {
        this.recorder = new Recorder(nodes, patience, random, history);
    }

    /** Gives the refs' new value if the push was acknowledged. */
    Optional<String> push(long repository, String from, List<String> refs) {
        TinyPush push = new TinyPush();
        Exchange exchange = recorder.exchange(wire ->
                wire.send("POST", git(repository, "git-receive-pack"), gitHeaders("receive"), push.body(from, refs)));
        String report = exchange.answer().text();
        if (exchange.ok() && !report.contains("ok " + refs.get(0))) {
            exchange = exchange.meaning(
                    report.contains("internal:")
                            ? Result.BROKEN
                            : Recorder.CERTAIN_REFUSAL.matcher(report).find() ? Result.REFUSED : Result.UNKNOWN);
        }
        recorder.record(Kind.WRITE, repository, refs.get(0), from, push.tip(), exchange);
        return exchange.ok() ? Optional.of(push.tip()) : Optional.empty();
    }

    void transact(long repository, String ref, String from, String to) {
        Map<String, String> update = Map.of("name", ref, "old_sha", from, "new_sha", to);
        recorder.record(
                Kind.WRITE,
                repository,
                ref,
                from,
                to,
                recorder.api(
                        "POST",
                        "/repositories/" + repository + "/ref-transactions",
                        Map.of("updates", List.of(update))));
    }

    /** Commits to the journal, which begins at {@code start}. Tells whether the commit was acknowledged. */
    boolean commit(long repository, String key, String file, String start) {
        byte[] body = """
                {"branch": "%s", "start": "%s", "message": "%s", "author": {"name": "Client", "email": "client@example.invalid"},
                 "actions": [{"action": "put", "path": "%s", "content": "%s"}]}""".formatted(JOURNAL, start, key, file, key).getBytes(UTF_8);
        Exchange exchange = recorder.exchange(wire -> wire.send(
                "POST", "/api/v1/repositories/" + repository + "/commits", "Idempotency-Key: " + key + "\r\n", body));
        // The commit expects no tip and its key is its own, so nothing can be in conflict with it.
        Exchange judged = exchange.answer().status() == 409 ? exchange.meaning(Result.BROKEN) : exchange;
        recorder.record(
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
        Map<String, String> refs = refsIn(exchange);
        for (String ref : exchange.ok() ? recorded : recorded.subList(0, 1)) {
            recordRef(repository, ref, refs, exchange);
        }
        return exchange.ok() ? Optional.of(refs) : Optional.empty();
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
        recorder.add(new Call(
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
        recorder.record(
                Kind.RELEASE,
                repository,
                owner,
                "",
                "",
                recorder.api("DELETE", "/repositories/" + repository + "/pins?owner=" + owner, null));
    }

    void readCommit(long repository, String sha) {
        readCommit(Kind.READ_COMMIT, repository, sha);
    }

    void readCommit(Kind kind, long repository, String sha) {
        Exchange exchange = recorder.api("GET", "/repositories/" + repository + "/commits/" + sha, null);
        boolean garbled = exchange.ok() && !hashOf(exchange.answer().json()).equals(sha);
        recorder.record(kind, repository, "", "", sha, garbled ? exchange.meaning(Result.GARBLED) : exchange);
    }

    void housekeep(long repository, long graceSeconds) {
        recorder.record(
                Kind.HOUSEKEEP,
                repository,
                "",
                "",
                Long.toString(graceSeconds),
                recorder.api(
                        "POST",
                        "/repositories/" + repository + "/housekeeping",
                        Map.of("grace_seconds", graceSeconds)));
    }

    Optional<JsonNode> create(String name) {
        Exchange exchange = recorder.api("POST", "/repositories", Map.of("relative_path", name));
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

    boolean delete(long repository) {
        Exchange exchange = recorder.api("DELETE", "/repositories/" + repository, null);
        recorder.record(Kind.DELETE, repository, "", "", "", exchange);
        return exchange.ok();
    }

    void readSuccessor(long repository) {
        Exchange exchange = listRefs(repository);
        Matcher ref = REF.matcher(exchange.answer().text());
        recorder.record(Kind.READ_SUCCESSOR, repository, "", "", ref.find() ? ref.group() : "", exchange);
    }

    /**
     * A fork's refs are a read of its parent's, made during the call. So the parent's {@code branch} is recorded as read, and must be
     * as fresh and whole as in any other read.
     */
    Optional<Long> fork(long parent, String name, String branch) {
        Exchange forked = recorder.api("POST", "/repositories/" + parent + "/forks", Map.of("relative_path", name));
        long fork = forked.ok() ? forked.answer().json().get("id").asLong() : parent;
        recorder.record(Kind.FORK, fork, name, Long.toString(parent), "", forked);
        if (!forked.ok()) {
            return Optional.empty();
        }
        Exchange listed = listRefs(fork);
        if (listed.ok()) {
            String tip = recordRef(parent, branch, refsIn(listed), forked);
            if (!tip.equals(Call.NO_REF)) {
                readCommit(Kind.READ_INHERITED, fork, tip);
            }
        }
        return Optional.of(fork);
    }

    boolean undelete(long repository) {
        Exchange exchange = recorder.api("POST", "/repositories/" + repository + "/undelete", Map.of());
        recorder.record(Kind.UNDELETE, repository, "", "", "", exchange);
        return exchange.ok();
    }

    boolean purge(long repository) {
        Exchange exchange = recorder.api("DELETE", "/repositories/" + repository + "?purge=true", null);
        String job = exchange.ok() ? exchange.answer().json().get("id").asText() : "";
        recorder.record(Kind.PURGE, repository, "", "", job, exchange);
        return exchange.ok();
    }

    @Override
    public void close() {
        recorder.close();
    }

    private static Map<String, String> refsIn(Exchange listing) {
        return REF.matcher(listing.answer().text())
                .results()
                .collect(Collectors.toMap(ref -> ref.group(2), ref -> ref.group(1)));
    }

    /** Records what a read saw of a ref and its twin, and gives the ref's value. */
    private String recordRef(long repository, String ref, Map<String, String> seen, Exchange read) {
        String value = seen.getOrDefault(ref, Call.NO_REF);
        recorder.record(Kind.READ_REF, repository, ref, "", value, read);
        if (ref.startsWith("refs/heads/")) {
            recorder.record(Kind.READ_TWINS, repository, ref, seen.getOrDefault(ref + TWIN, Call.NO_REF), value, read);
        }
        return value;
    }

    private Exchange listRefs(long repository) {
        return recorder.exchange(wire -> wire.send(
                "POST",
                git(repository, "git-upload-pack"),
                gitHeaders("upload") + "Git-Protocol: version=2\r\n",
                "0014command=ls-refs\n0000".getBytes(UTF_8)));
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
