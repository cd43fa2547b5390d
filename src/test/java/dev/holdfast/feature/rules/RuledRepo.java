package dev.holdfast.feature.rules;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A repository on the shared node with three commits on {@code main}, an admin's copy of it, and the calls that tests of rules make. */
final class RuledRepo {
    static final String MAIN = "refs/heads/main";

    final Node node = Node.shared();
    final Repo repo = Repo.create(node);
    final Git git = Git.init(node.token());
    final List<String> commits = git.commits("main", 3);

    RuledRepo() {
        git.run("push", "--quiet", repo.url(), "main");
    }

    /** Single quotes in a body of text stand for double ones. */
    Wire.Answer call(String method, String below, Object body) {
        try (Wire wire = new Wire(node)) {
            Object json = body instanceof String text ? text.replace('\'', '"') : body;
            return Unchecked.get(() -> wire.call(method, repo.path(below), json));
        }
    }

    void putRules(String rules) {
        call("PUT", "/rules", rules).expect(200);
    }

    Wire.Answer transact(Object... updates) {
        return call("POST", "/ref-transactions", Map.of("updates", List.of(updates)));
    }

    static Map<String, Object> update(String name, String oldSha, String newSha) {
        Map<String, Object> update = new HashMap<>(Map.of("name", name));
        update.put("old_sha", oldSha);
        update.put("new_sha", newSha);
        return update;
    }

    Git.Result push(Git as, String... arguments) {
        return as.attempt(Stream.concat(Stream.of("push", repo.url()), Stream.of(arguments))
                .toArray(String[]::new));
    }

    /** A new commit in the admin's copy. */
    String commitOn(String... parents) {
        Stream<String> command = Stream.of("commit-tree", "main^{tree}", "-m", UUID.randomUUID().toString());
        return git.run(Stream.concat(command, Stream.of(parents).flatMap(parent -> Stream.of("-p", parent)))
                .toArray(String[]::new));
    }

    String token(String scope) {
        return token(Map.of("scope", scope));
    }

    String token(Map<String, ?> fields) {
        Map<String, Object> body = new HashMap<>(fields);
        body.put("name", "rules-" + UUID.randomUUID());
        return node.api().post("/tokens", body).statusCode(201).extract().path("token");
    }
}
