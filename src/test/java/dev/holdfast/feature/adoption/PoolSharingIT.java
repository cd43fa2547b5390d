package dev.holdfast.feature.adoption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Adopted members of one object pool keep sharing its objects, and none gains an object that it did not reach. */
class PoolSharingIT {
    private final Node node = Node.shared();

    @Test
    void membersThatAreAdoptedAtOnceShareOneCopyWithoutThePoolsSecret() {
        Pool pool = Pool.create(node, 22);
        List<Foreign> members = Stream.of(22, 22, 22).map(pool::member).toList();
        Map<Path, Integer> before = Foreign.contents(pool.repository().directory());
        long copy = pool.bytes();

        List<Repo> repos = members.stream()
                .map(member -> CompletableFuture.supplyAsync(member::adopt, task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        assertThat(Foreign.contents(pool.repository().directory())).isEqualTo(before);
        pool.delete();
        assertThat(Pool.bytesOf(members)).isLessThan(copy * 5 / 4);
        assertThat(networksOf(repos)).hasSize(1);
        for (int i = 0; i < members.size(); i++) {
            assertHoldsOnlyWhatItReaches(members.get(i), repos.get(i), pool);
        }
    }

    @Test
    @Tag("slow")
    void membersAtDifferentCommitsShareInAnyOrderAndAfterHousekeeping() {
        Pool pool = Pool.create(node, 63);
        List<Foreign> members =
                Stream.of(47, 63, 33, 56, 40, 62, 35, 50).map(pool::member).toList();
        long copy = pool.bytes();

        List<Repo> repos = members.stream().map(Foreign::adopt).toList();
        pool.delete();

        assertThat(Pool.bytesOf(members)).isLessThan(2 * copy);
        repos.get(2).get("/commits/" + pool.history().get(33)).statusCode(404);
        repos.forEach(repo -> repo.prune(0));
        assertThat(Pool.bytesOf(members)).isLessThan(2 * copy);
        for (int i = 0; i < members.size(); i++) {
            assertHoldsOnlyWhatItReaches(members.get(i), repos.get(i), pool);
        }
    }

    @Test
    @Tag("slow")
    void aPackOfThePoolThatIsReachedWhollyIsLinked() {
        Pool pool = Pool.create(node, 22);
        pool.repository().git("update-ref", "-d", "refs/heads/secret");
        pool.repository().git("repack", "-Adq");
        List<Foreign> members = Stream.of(22, 22, 22).map(pool::member).toList();
        List<Foreign> withPool =
                Stream.concat(members.stream(), Stream.of(pool.repository())).toList();
        long copy = pool.bytes();
        assertThat(pool.repository().looseFile(pool.secret())).exists();

        List<Repo> repos = members.stream().map(Foreign::adopt).toList();

        assertThat(Pool.bytesOf(withPool)).isLessThan(copy * 5 / 4);
        pool.delete();
        assertHoldsOnlyWhatItReaches(members.get(0), repos.get(0), pool);
        repos.forEach(repo -> repo.prune(0));
        assertThat(Pool.bytesOf(members)).isLessThan(copy * 5 / 4);
    }

    @Test
    @Tag("slow")
    void membersShareWhatTheyMergedAndTheTagsAndBranchesThatTheyHaveInCommon() {
        Pool pool = Pool.create(node, 22);
        String root = "from " + pool.history().get(0) + "\n";
        Pool.commit(pool.repository(), "stable", root, 20, 16_000);
        Pool.commit(pool.repository(), "release", root, 20, 16_000);
        Stream.of("0", "1", "2").forEach(name -> Pool.commit(pool.repository(), name, root, 1, 100));
        pool.repository().git("repack", "-adq");
        Foreign merger = pool.member(2);
        String parents = "from refs/heads/main^0\nmerge " + pool.history().get(21) + "\n";
        Pool.commit(merger, "main", parents, 1, 100);
        List<Foreign> members = List.of(merger, pool.member(21), pool.member(21));
        List<String> tips = pool.repository()
                .git("rev-parse", "0", "1", "2", "stable", "release")
                .lines()
                .toList();
        List<String> differing = List.of("refs/heads/feature", "refs/keep-around/" + tips.get(1), "refs/tags/v0");
        String updates = "create refs/heads/stable %s\ncreate refs/tags/v1 %s\ncreate %s %s\n";
        for (int i = 0; i < members.size(); i++) {
            members.get(i)
                    .pipe(
                            updates.formatted(tips.get(3), tips.get(4), differing.get(i), tips.get(i)),
                            "update-ref",
                            "--stdin");
        }

        List<Repo> repos = members.stream().map(Foreign::adopt).toList();

        assertThat(Pool.bytesOf(members)).isLessThan(pool.bytes() * 5 / 4);
        assertHoldsOnlyWhatItReaches(members.get(2), repos.get(2), pool);
    }

    @Test
    @Tag("slow")
    void theNetworkOutlivesItsFirstMemberAndTakesInItsLenderOnceNothingBorrows() {
        Pool lender = Pool.at(node, "@hashed/" + UUID.randomUUID() + ".git", 22);
        Repo first = lender.member(22).adopt();
        List<Foreign> members = Stream.of(22, 22, 22).map(lender::member).toList();
        Repo second = members.get(0).adopt();
        node.api().delete(first.path("")).statusCode(204);
        Foreign.forgetDeleted(first);

        Repo third = members.get(1).adopt();
        Api.invalid(Foreign.offer(node, node, lender.repository().replicaPath()), "replica_path")
                .body(
                        "detail",
                        containsString("lends objects to " + members.get(2).replicaPath()));
        Repo late = members.get(2).adopt();
        Repo adoptedLender = lender.repository().adopt();

        assertThat(networksOf(List.of(second, third, adoptedLender, late))).containsExactly(first.id());
        assertThat(Pool.bytesOf(members)).isLessThan(lender.bytes() * 5 / 4);
        assertHoldsOnlyWhatItReaches(members.get(2), late, lender);
    }

    @Test
    @Tag("slow")
    void aMemberOfAnotherPoolAtTheSamePathGainsNothingOfTheFirst() {
        Pool earlier = Pool.create(node, 4);
        earlier.member(4).adopt();
        earlier.delete();
        Pool later = Pool.at(node, earlier.repository().replicaPath(), 4);
        Foreign member = later.member(4);

        Repo repo = member.adopt();

        assertHoldsOnlyWhatItReaches(member, repo, later);
        repo.get("/commits/" + earlier.history().get(0)).statusCode(404);
    }

    @Test
    @Tag("slow")
    void aSecondTryAfterACrashSharesAndJoinsTheNetwork() throws IOException {
        Pool pool = Pool.create(node, 22);
        List<Foreign> members = Stream.of(22, 22, 22).map(pool::member).toList();
        Repo first = members.get(0).adopt();
        // A crash while the packs were being installed leaves one without its index.
        Path base = basePack(members.get(0));
        Files.createLink(members.get(1).directory().resolve("objects/pack").resolve(base.getFileName()), base);
        // A crash before the transaction leaves an unknown directory that has lost its alternates.
        Repo forgotten = members.get(2).adopt();
        node.api().delete(forgotten.path("")).statusCode(204);
        Foreign.forgetDeleted(forgotten);
        assertThat(members.get(2).directory().resolve("objects/info/alternates"))
                .doesNotExist();

        List<Repo> repos = List.of(first, members.get(1).adopt(), members.get(2).adopt());

        assertThat(networksOf(repos)).containsExactly(first.id());
        assertThat(Pool.bytesOf(members)).isLessThan(pool.bytes() * 5 / 4);
        pool.delete();
        assertHoldsOnlyWhatItReaches(members.get(1), repos.get(1), pool);
        assertHoldsOnlyWhatItReaches(members.get(2), repos.get(2), pool);
    }

    @ParameterizedTest
    @ValueSource(strings = {".pack", ".idx", ".bitmap", "commit-graph"})
    @Tag("slow")
    void aRelativesDamagedFileIsReportedAndNotLinked(String part) throws IOException {
        Pool pool = Pool.create(node, 4);
        Foreign damaged = pool.member(4);
        Foreign member = pool.member(4);
        Repo relative = damaged.adopt();
        Path file = part.startsWith(".")
                ? Path.of(basePack(damaged).toString().replace(".pack", part))
                : damaged.directory().resolve("objects/info/" + part);
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);

        Repo repo = member.adopt();

        assertHoldsOnlyWhatItReaches(member, repo, pool);
        if (part.equals(".pack")) {
            Watch.until(
                    () -> assertThat(node.log()).contains("A replica of repository " + relative.id() + " is corrupt"));
        } else {
            Watch.until(() ->
                    assertThat(Unchecked.get(() -> Files.readAllBytes(file))).isNotEqualTo(bytes));
        }
        node.api().delete(relative.path("")).statusCode(204);
    }

    private void assertHoldsOnlyWhatItReaches(Foreign member, Repo repo, Pool pool) {
        assertThat(member.directory().resolve("objects/info/alternates")).doesNotExist();
        assertThat(member.git("fsck", "--full", "--unreachable")).isEmpty();
        repo.get("/commits/" + pool.secret()).statusCode(404);
        Git.cloneOf(repo.url(), node.token(), "--bare").run("fsck", "--full");
    }

    private List<Long> networksOf(List<Repo> repos) {
        String query = "SELECT coalesce(network_id, id) FROM repositories WHERE id = ?";
        return repos.stream()
                .map(repo -> node.stores().value(Long.class, query, repo.id()))
                .distinct()
                .toList();
    }

    private static Path basePack(Foreign member) throws IOException {
        try (Stream<Path> files = Files.list(member.directory().resolve("objects/pack"))) {
            return files.filter(file -> file.getFileName().toString().matches("pack-base-.*\\.pack"))
                    .findFirst()
                    .orElseThrow();
        }
    }
}
