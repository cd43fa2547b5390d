package dev.holdfast.release;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.Map;

/**
 * A repository with branches, tags and a pin.
 *
 * @param tip the commit at {@code main}, whose {@code README} holds {@link #README}
 * @param pinned a commit on top of it that only the pin of {@link #OWNER} keeps
 */
record StoredHistory(Repo repo, Map<String, String> refs, String tip, String pinned) {
    static final String README = "The second version.\n";
    static final String OWNER = "review/1";

    static StoredHistory pushedTo(Node node) {
        Repo repo = Repo.create(node);
        Git git = write(node);
        git.run("push", "--quiet", "--tags", repo.url(), "main", "topic", "review");
        String pinned = git.run("rev-parse", "review");
        repo.pin(OWNER, pinned).statusCode(200);
        repo.deleteBranch("review");
        return new StoredHistory(repo, repo.refs(), git.run("rev-parse", "main"), pinned);
    }

    /** Stock Git writes it on the node's disk, in the files format. Its pin belongs to {@code imported}. */
    static StoredHistory adoptedBy(Node node) {
        String replicaPath = "@hashed/ab/cd/adopted.git";
        Git git = write(node);
        String pinned = git.run("rev-parse", "review");
        String directory =
                node.dataDir().resolve("repositories").resolve(replicaPath).toString();
        git.run("init", "--quiet", "--bare", "--template=", directory);
        git.run("push", "--quiet", "--tags", directory, "main", "topic", "review:refs/keep-around/" + pinned);
        Repo repo = adopt(node, replicaPath, "adopted.git");
        return new StoredHistory(repo, repo.refs(), git.run("rev-parse", "main"), pinned);
    }

    static Repo adopt(Node node, String replicaPath, String name) {
        Map<String, String> body = Map.of("node", node.name(), "replica_path", replicaPath, "relative_path", name);
        return new Repo(
                node,
                node.api()
                        .post("/repositories/adopt", body)
                        .statusCode(201)
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    /** The same history, as another repository is expected to have it. */
    StoredHistory in(Repo other) {
        return new StoredHistory(other, refs, tip, pinned);
    }

    private static Git write(Node node) {
        Git git = Git.init(node.token());
        git.commit("first", "README", "The first version.\n");
        git.run("tag", "light");
        git.commit("second", "README", README);
        git.run("tag", "--annotate", "--message", "One", "v1.0");
        git.run("checkout", "--quiet", "-b", "topic", "main");
        git.commit("on a branch");
        git.run("checkout", "--quiet", "-b", "review", "main");
        git.commit("under review");
        return git;
    }
}
