package dev.holdfast.feature.history.branches;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A new repository whose objects and refs a test writes by hand. */
final class HandmadeRefs {
    final Repo repo = Repo.withDefaultBranch(Node.shared(), "main");
    final Git git = Git.init(repo.node().token(), "--bare");
    final String emptyTree = git.writeObject("tree", new byte[0]).name();

    String commit(long date, String message, String... parents) {
        String text = "tree " + emptyTree + "\n"
                + Stream.of(parents).map(parent -> "parent " + parent + "\n").collect(Collectors.joining())
                + "author A <a@example.invalid> 1 +0000\ncommitter A <a@example.invalid> " + date + " +0000\n\n"
                + message + "\n";
        return git.writeObject("commit", text.getBytes(UTF_8)).name();
    }

    /** Makes these the only refs, here and in Holdfast. The names lack {@code refs/}. */
    void push(Map<String, String> refs) {
        String lines = refs.entrySet().stream()
                .map(ref -> ref.getValue() + " refs/" + ref.getKey() + "\n")
                .collect(Collectors.joining());
        Unchecked.run(() -> Files.writeString(git.directory().resolve("packed-refs"), lines));
        git.run("push", "--quiet", "--mirror", repo.url());
    }

    /** One field of every item of a list. */
    List<Object> column(String field, String below, Object... values) {
        return repo.node().api().list(repo.path(below), values).stream()
                .map(item -> item.get(field))
                .toList();
    }

    String etag(String below) {
        return repo.get(below).statusCode(200).extract().header("ETag");
    }

    ValidatableResponse revalidate(String below, String etag) {
        return repo.node()
                .api()
                .request()
                .urlEncodingEnabled(false)
                .header("If-None-Match", etag)
                .get(repo.path(below))
                .then();
    }
}
