package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.atOnce;
import static dev.holdfast.feature.authoring.Author.delete;
import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.putBlob;
import static dev.holdfast.feature.authoring.Author.refused;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static dev.holdfast.feature.authoring.Author.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ConcurrentCommitsIT {
    private static final int CLIENTS = 16;
    private static final int ROUNDS = 3;

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Author author = new Author(repo);

    /** The commit that each acknowledged path came with. */
    private final Map<String, String> landed = new ConcurrentHashMap<>();

    @AfterEach
    void disconnect() {
        author.close();
    }

    @Test
    void allLandFromTheFirstCommitOnAndNoneUndoesAnother() {
        atOnce(repo, CLIENTS, (client, number) -> {
            IntStream.range(0, ROUNDS).forEach(round -> add(client, "dir/" + number + "-" + round));
            return number;
        });

        assertThat(landed).hasSize(CLIENTS * ROUNDS);
        assertExactlyTheAcknowledgedLanded();
        assertThat(author.get("/ref-changes?limit=100").json().findValuesAsText("new_sha"))
                .containsExactlyInAnyOrderElementsOf(landed.values());
    }

    @Test
    void refusedCommitsAndComparisonsAmongThemDisturbNoOther() {
        String first = add(author, "first");
        atOnce(repo, CLIENTS, (client, number) -> {
            for (int round = 0; round < ROUNDS; round++) {
                String path = number + "-" + round;
                switch (number % 4) {
                    case 0 -> refused(client.send(request(put(path, ""), delete("absent"))), 400, "actions[1].path");
                    case 1 -> addIfAt(client, path, round == 0 ? first : client.tip("main"));
                    default -> add(client, path);
                }
            }
            return number;
        });

        assertExactlyTheAcknowledgedLanded();
    }

    @Test
    void ofCommitsThatExpectOneTipExactlyOneLands() {
        String first = add(author, "first");

        assertThat(atOnce(repo, CLIENTS, (client, number) -> addIfAt(client, "file" + number, first)))
                .containsOnlyOnce(true);
        assertExactlyTheAcknowledgedLanded();
    }

    @Test
    void pushesAndCommitsThatRaceLoseNothing() {
        add(author, "first");
        Git git = Git.cloneOf(repo.url(), node.token());
        Semaphore commits = new Semaphore(0);
        AtomicBoolean pushing = new AtomicBoolean(true);
        atOnce(repo, 2, (client, number) -> {
            if (number == 0) {
                try {
                    pushFourTimes(git, commits);
                } finally {
                    pushing.set(false);
                    commits.release();
                }
            }
            for (int i = 0; pushing.get(); i++) {
                commits.acquireUninterruptibly();
                add(client, "committed" + i);
            }
            return number;
        });

        assertExactlyTheAcknowledgedLanded();
    }

    @Test
    void commitsAndUploadsGoOnBesideHousekeepingWithNoGracePeriod() {
        add(author, "first");
        AtomicBoolean pruning = new AtomicBoolean(true);
        atOnce(repo, 3, (client, number) -> {
            if (number == 0) {
                try {
                    IntStream.range(0, 3).forEach(run -> repo.prune(0));
                } finally {
                    pruning.set(false);
                }
            }
            for (int i = 0; pruning.get(); i++) {
                if (number == 1) {
                    add(client, "inline" + i);
                } else {
                    addUpload(client, "uploaded" + i);
                }
            }
            return number;
        });

        assertExactlyTheAcknowledgedLanded();
    }

    private String add(Author client, String path) {
        String commit = client.commit(put(path, path));
        landed.put(path, commit);
        return commit;
    }

    private boolean addIfAt(Author client, String path, String expected) {
        Wire.Answer answer = client.send(with(request(put(path, path)), "expected_sha", expected));
        if (answer.status() == 409) {
            assertThat(answer.json().get("actual_sha").asText()).isNotEqualTo(expected);
            return false;
        }
        landed.put(path, sha(answer));
        assertThat(answer.json().at("/parents/0").asText()).isEqualTo(expected);
        return true;
    }

    /** With no grace period, an upload may be pruned before its commit is sent. The commit must then say so. */
    private void addUpload(Author client, String path) {
        String blob = sha(client.postBytes("/blobs", "", path.getBytes(UTF_8)));
        Wire.Answer answer = client.send(request(putBlob(path, blob)));
        if (answer.status() == 400) {
            refused(answer, 400, "actions[0].blob_sha");
        } else {
            landed.put(path, sha(answer));
        }
    }

    /** Lets a commit go at the start of each push. Either may win. */
    private void pushFourTimes(Git git, Semaphore commits) {
        for (int i = 0; i < 4; i++) {
            git.run("fetch", "--quiet");
            git.run("reset", "--quiet", "--hard", "origin/main");
            String commit = git.commit("Pushed", "pushed" + i, "");
            commits.release();
            if (git.attempt("push", "--quiet").succeeded()) {
                landed.put("pushed" + i, commit);
            }
        }
    }

    private void assertExactlyTheAcknowledgedLanded() {
        Git clone = Git.cloneOf(repo.url(), node.token(), "--bare");
        clone.run("fsck", "--strict");
        assertThat(clone.run("rev-list", "--first-parent", "main").lines())
                .containsExactlyInAnyOrderElementsOf(landed.values());
        assertThat(clone.run("ls-tree", "-r", "--name-only", "main").lines())
                .containsExactlyInAnyOrderElementsOf(landed.keySet());
    }
}
