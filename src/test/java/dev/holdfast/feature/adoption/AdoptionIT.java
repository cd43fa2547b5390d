package dev.holdfast.feature.adoption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasItems;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.Test;

class AdoptionIT {
    private static final String KEEP = "refs/keep-around/";

    private final Node node = Node.shared();

    @Test
    void aRepositoryIsAdoptedInPlaceWithItsLooseAndPackedRefsAndItsPins() {
        Foreign foreign = Foreign.create(node);
        String first = foreign.push("refs/heads/trunk");
        foreign.git("tag", "-a", "-m", "one", "v1", first);
        foreign.git("symbolic-ref", "HEAD", "refs/heads/trunk");
        foreign.git("gc", "--quiet");
        foreign.git("multi-pack-index", "write");
        String second = foreign.push("refs/heads/trunk");
        foreign.git("update-ref", "refs/heads/équipe", first);
        String kept = foreign.work().commit("kept");
        foreign.work().run("push", "--quiet", foreign.directory().toString(), kept + ":" + KEEP + kept);
        foreign.git("config", "transfer.hideRefs", "refs/tags");
        foreign.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n");

        Repo repo = Foreign.adopted(
                node,
                foreign.offer()
                        .body("replica_path", equalTo(foreign.replicaPath()))
                        .body("default_branch", equalTo("trunk"))
                        .body("adoption.pins", equalTo(1))
                        .body(
                                "adoption.set_aside",
                                hasItems(
                                        "hooks",
                                        "config",
                                        "objects/info/commit-graph",
                                        "objects/pack/multi-pack-index")));

        assertThat(repo.refs())
                .containsOnlyKeys("refs/heads/trunk", "refs/heads/équipe", "refs/tags/v1")
                .containsEntry("refs/heads/trunk", second);
        repo.get("/pins/" + kept).body("state", equalTo("kept")).body("owners.owner", contains("imported"));
        assertThat(Git.cloneOf(repo.url(), node.token())
                        .run("rev-parse", "HEAD", "v1^{}")
                        .lines())
                .containsExactly(second, first);
        repo.pushCommits("more", 1);
        repo.prune(0);
        assertThat(repo.canFetch(kept)).isTrue();
        foreign.git("fsck", "--full");

        repo.release("imported");
        repo.prune(0);
        assertThat(repo.canFetch(kept)).isFalse();
    }

    @Test
    void thousandsOfKeepAroundRefsBecomePinsThatSurviveARebuild() {
        Foreign foreign = Foreign.create(node);
        List<String> shas = foreign.work().commits("line", 21_000);
        foreign.work().run("push", "--quiet", foreign.directory().toString(), "line");
        Unchecked.run(() -> Files.delete(foreign.directory().resolve("refs/heads/line")));
        foreign.write(
                "packed-refs",
                shas.stream().skip(1).map(sha -> sha + " " + KEEP + sha + "\n").collect(Collectors.joining()));

        Repo repo = Foreign.adopted(node, foreign.offer().body("adoption.pins", equalTo(20_999)));
        repo.pin("review", shas.get(0), shas.get(1)).body("results.outcome", contains("written", "already_kept"));
        OnDisk.awaitCurrent(repo);
        // As after a kill: its refs must be compared with the catalog's, which takes many slices.
        Path stamp = foreign.directory().resolve("holdfast-replica");
        Unchecked.run(() -> {
            Path copy = Files.writeString(stamp.resolveSibling("copy"), Files.readString(stamp));
            Files.move(copy, stamp, StandardCopyOption.REPLACE_EXISTING);
            Files.delete(foreign.directory().resolve(KEEP + shas.get(0)));
        });

        await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> repo.get("/commits/" + shas.get(20_999)).statusCode(200));
        assertThat(foreign.git("for-each-ref", "--format=x", KEEP).lines()).hasSize(21_000);
    }

    @Test
    void anUnreachableCommitGetsTheFullGraceHoweverOldItsFile() throws IOException {
        Foreign foreign = Foreign.create(node);
        foreign.push("refs/heads/main");
        String unreachable = foreign.push("refs/heads/gone");
        foreign.git("update-ref", "-d", "refs/heads/gone");
        Files.setLastModifiedTime(foreign.looseFile(unreachable), FileTime.from(Instant.EPOCH));

        Repo repo = Foreign.adopted(node, foreign.offer().body("adoption.unreachable_objects", equalTo(3)));

        repo.prune(3600);
        repo.get("/commits/" + unreachable).statusCode(200);
        repo.prune(0);
        repo.get("/commits/" + unreachable).statusCode(404);
    }

    @Test
    void aForkCopiesWhatItNeedsThroughNestedAlternatesAndNoMore() throws IOException {
        Foreign far = Foreign.at(node, "@pools/" + UUID.randomUUID() + ".git");
        Foreign near = Foreign.at(node, "@pools/" + UUID.randomUUID() + ".git");
        Foreign fork = Foreign.create(node);
        String base = far.push("refs/heads/main");
        near.write("objects/info/alternates", far.directory().resolve("objects") + "\n");
        fork.write("objects/info/alternates", "# a pool\n../../../../" + near.replicaPath() + "/objects\n");
        String tip = far.work().commit("the fork's own");
        far.work().run("push", "--quiet", fork.directory().toString(), "main");
        String ofAnotherFork = far.push("refs/heads/other");
        assertThat(fork.looseFile(base)).doesNotExist();
        Map<Path, Integer> pool = Foreign.contents(far.directory());

        Repo repo = fork.adopt();

        assertThat(Foreign.contents(far.directory())).isEqualTo(pool);
        assertThat(fork.directory().resolve("objects/info/alternates")).doesNotExist();
        FileUtils.delete(far.directory().toFile(), FileUtils.RECURSIVE);
        assertThat(Git.cloneOf(repo.url(), node.token()).run("rev-list", "HEAD").lines())
                .containsExactly(tip, base);
        repo.get("/commits/" + ofAnotherFork).statusCode(404);
    }

    @Test
    void incompleteObjectsAndHalvesOfPacksLeaveTheStoreAndAreKept() throws IOException {
        Foreign foreign = Foreign.create(node);
        String main = foreign.push("refs/heads/main");
        String lost = foreign.push("refs/heads/gone");
        String packed = foreign.push("refs/heads/gone");
        String loose = foreign.push("refs/heads/gone");
        foreign.git("update-ref", "-d", "refs/heads/gone");
        String pack = "objects/pack/pack-"
                + foreign.pipe(
                        main + "\n" + packed + "\n",
                        "pack-objects",
                        "--quiet",
                        foreign.directory() + "/objects/pack/pack");
        foreign.git("prune-packed");
        Files.delete(foreign.looseFile(lost));
        foreign.write("objects/pack/pack-" + "a".repeat(40) + ".pack", "no index");
        foreign.write("objects/pack/pack-" + "b".repeat(40) + ".idx", "no pack");
        foreign.write(pack + ".keep", "");

        ValidatableResponse answer = foreign.offer().body("adoption.incomplete_objects", equalTo(2));
        Repo repo = Foreign.adopted(node, answer);

        Path aside = foreign.directory().resolve(answer.extract().<String>path("adoption.set_aside_in"));
        assertThat(aside.resolve(foreign.directory().relativize(foreign.looseFile(loose))))
                .exists();
        assertThat(aside.resolve(pack + ".pack")).exists();
        assertThat(aside.resolve("objects/pack/pack-" + "a".repeat(40) + ".pack"))
                .hasContent("no index");
        assertThat(aside.resolve("objects/pack/pack-" + "b".repeat(40) + ".idx"))
                .hasContent("no pack");
        repo.pin("review", packed, loose, main)
                .body("results.outcome", contains("commit_missing", "commit_missing", "written"));
        OnDisk.awaitCurrent(repo);
        foreign.git("fsck", "--full");
        repo.prune(0);
        assertThat(aside.resolve(pack + ".pack")).exists();
    }

    @Test
    void aSymbolicRefBecomesAnOrdinaryOneAndAMisnamedKeepAroundRefPinsBothCommits() {
        Foreign foreign = Foreign.create(node);
        String named = foreign.push("refs/heads/main");
        String value = foreign.push(KEEP + named);
        foreign.git("symbolic-ref", "refs/heads/alias", "refs/heads/main");
        foreign.git("symbolic-ref", "refs/heads/dangling", "refs/heads/none");

        Repo repo = Foreign.adopted(node, foreign.offer().body("adoption.remarks", hasSize(3)));
        foreign.work().run("push", "--quiet", repo.url(), "main");

        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", value, "refs/heads/alias", named));
        assertThat(repo.get("/pins").extract().<List<String>>path("sha")).containsExactlyInAnyOrder(named, value);
        assertThat(foreign.git("rev-parse", KEEP + named, KEEP + value).lines()).containsExactly(named, value);
    }

    @Test
    void theDirectoryOfARepositoryThatCanBeUndeletedIsRefused() {
        Repo deleted = Repo.create(node);
        deleted.pushCommits("main", 1);
        String replicaPath = deleted.get("").extract().path("replica_path");
        node.api().delete(deleted.path("")).statusCode(204);

        Api.problem(Foreign.offer(node, node, replicaPath), 409, "invalid_state")
                .body("detail", containsString("POST /api/v1/repositories/" + deleted.id() + "/undelete"));
    }

    @Test
    void aRepositoryThatAnEarlierVersionDeletedComesBackUnderANewIdAndIsThenNotRemoved() {
        Repo deleted = Repo.create(node);
        List<String> shas = deleted.pushCommits("trunk", 2);
        String kept = deleted.pushCommits("gone", 1).get(0);
        deleted.pin("review", kept).statusCode(200);
        deleted.deleteBranch("gone");
        String replicaPath = deleted.get("").extract().path("replica_path");
        Api.problem(Foreign.offer(node, node, replicaPath), 409, "already_exists");
        node.api().delete(deleted.path("")).statusCode(204);
        Foreign.forgetDeleted(deleted);

        Repo back =
                Foreign.adopted(node, Foreign.offer(node, node, replicaPath).body("default_branch", equalTo("trunk")));

        await().untilAsserted(() -> node.api()
                .get("/jobs?kind=removal&repository_id=" + deleted.id())
                .body("state", contains("done")));
        assertThat(back.id()).isNotEqualTo(deleted.id());
        assertThat(back.refs()).isEqualTo(Map.of("refs/heads/trunk", shas.get(1)));
        back.pushCommits("more", 1);
        back.prune(0);
        assertThat(back.canFetch(kept)).isTrue();
    }

    @Test
    void ofSeveralAdoptionsAtOnceOneWins() {
        Foreign foreign = Foreign.create(node);
        String main = foreign.push("refs/heads/main");

        List<ValidatableResponse> answers = Stream.generate(
                        () -> CompletableFuture.supplyAsync(foreign::offer, task -> new Thread(task).start()))
                .limit(4)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .sorted(Comparator.comparingInt(answer -> answer.extract().statusCode()))
                .toList();

        assertThat(answers).extracting(answer -> answer.extract().statusCode()).containsExactly(201, 409, 409, 409);
        assertThat(Foreign.adopted(node, answers.get(0)).refs()).containsEntry("refs/heads/main", main);
    }
}
