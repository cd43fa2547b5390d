package dev.holdfast.feature.adoption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The job that adopts all of a node's untracked directories. Each test keeps its directories below a prefix of its own. */
class BulkAdoptionIT {
    private static Cluster cluster;

    private final String prefix = "bulk-" + UUID.randomUUID();

    @AfterAll
    static void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void oneCallAdoptsWhatLiesBelowThePrefixAndKeepsEachRefusalsReason() {
        Node node = Node.shared();
        Foreign shallow = bare(node, "a.git");
        shallow.write("shallow", "1".repeat(40) + "\n");
        String sha = bare(node, "team/b.git").push("refs/heads/main");
        bare(node, "@pools/pool.git");
        Foreign.at(node, prefix + "-other/c.git");

        long job = start(node, Map.of("prefix", prefix + "/", "replication_factor", 2));

        awaitJob(node, job, "done")
                .body("repository_id", equalTo(0))
                .body("node", equalTo(node.name()))
                .body("progress.done", equalTo(2))
                .body("progress.total", equalTo(2));
        Repo adopted = named(node, "team/b.git");
        adopted.get("").body("replication_factor", equalTo(2));
        assertThat(adopted.refs()).isEqualTo(Map.of("refs/heads/main", sha));
        assertThat(refusals(node))
                .containsOnlyKeys("/a.git", "/@pools/pool.git", "-other/c.git")
                .containsEntry("/@pools/pool.git", "")
                .containsEntry("-other/c.git", "")
                .hasEntrySatisfying("/a.git", reason -> assertThat(reason).contains("is a shallow repository"));

        node.stores().sql("DELETE FROM jobs WHERE id = ?", job);
        assertThat(refusals(node)).containsEntry("/a.git", "");
    }

    @Test
    void forksThatTheDatabaseHasLostFindTheirNetworkAgain() {
        Node node = Node.shared();
        Repo parent = Repo.create(node);
        String secret = parent.pushCommits("main", 1).get(0);
        Repo fork = fork(parent, "fork.git");
        Repo forkOfFork = fork(fork, "fork-of-fork.git");

        Repo firstBack = loseAndAdopt(List.of(forkOfFork)).get(0);
        assertThat(holders(parent, secret)).containsExactly(parent.id(), fork.id(), firstBack.id());

        List<Repo> allBack = loseAndAdopt(List.of(firstBack, parent, fork));
        assertThat(allBack)
                .allSatisfy(member -> assertThat(holders(member, secret))
                        .isEqualTo(allBack.stream().map(Repo::id).toList()));
    }

    /** Repositories that were created apart have unrelated origins, as an old fork and its parent do. */
    @Test
    @Tag("slow")
    void forksWhoseOriginsLackTheKeyOfTheirNetworkFindTheirRelativesEvenIfDeleted() throws IOException {
        Node node = Node.shared();
        Repo parent = Repo.create(node);
        Repo oldFork = Repo.create(node);
        Repo deletedFork = Repo.create(node);
        Git git = Git.init(node.token());
        String secret = git.commit("secret", "file", "secret");
        Stream.of(parent, oldFork, deletedFork).forEach(repo -> git.run("push", repo.url(), "main"));
        String join = "UPDATE repositories SET network_id = ? WHERE id IN (?, ?)";
        node.stores().sql(join, parent.id(), oldFork.id(), deletedFork.id());
        List<Path> directories = List.of(oldFork.directory(), deletedFork.directory());
        String deletedPath = replicaPath(deletedFork);
        node.api().delete("/repositories/" + deletedFork.id()).statusCode(204);
        String migration = Files.readString(Path.of("src/main/resources/db/migration/V37__mixed_networks.sql"));
        node.stores().sql(migration.substring(migration.indexOf("INSERT")));
        Watch.until(() -> assertThat(directories)
                .allSatisfy(directory ->
                        assertThat(directory.resolve("holdfast-network")).isNotEmptyFile()));
        Repo newFork = fork(oldFork, "fork.git");
        node.stores().sql("DELETE FROM mixed_networks WHERE network_id = ?", parent.id());
        node.stores().sql("DELETE FROM tombstones WHERE repository_id = ?", deletedFork.id());
        loseFromCatalog(deletedFork);

        List<Repo> allBack = new ArrayList<>(loseAndAdopt(List.of(newFork, parent, oldFork)));
        allBack.add(Foreign.adopted(node, Foreign.offer(node, node, deletedPath)));

        assertThat(allBack)
                .allSatisfy(member -> assertThat(holders(member, secret))
                        .isEqualTo(allBack.stream().map(Repo::id).toList()));
    }

    @Test
    void badRequestsAreRefused() {
        Api api = Node.shared().api();
        Api.problem(api.post("/nodes/nobody/adopt", Map.of()), 404, "not_found");
        Api.invalid(api.post("/nodes/local/adopt", Map.of("prefix", "../up")), "prefix");
        Api.invalid(api.post("/nodes/local/adopt", Map.of("replication_factor", 0)), "replication_factor");
    }

    @Test
    @Tag("slow")
    void aLenderIsAdoptedAfterItsBorrowersAndOnlyOnceAllOfThemAre() {
        Node node = node("a");
        Foreign lender = bare(node, "in/a.git");
        String sha = lender.push("refs/heads/main");
        Foreign middle = borrower(node, "in/b.git", "../../a.git/objects", sha);
        borrower(node, "in/c.git", middle.directory().resolve("objects").toString(), sha);
        borrower(node, "out/d.git", "../../../in/a.git/objects", sha);

        adoptBelow(node, prefix + "/in");

        assertThat(named(node, "in/c.git").id())
                .isLessThan(named(node, "in/b.git").id());
        assertThat(refusals(node).get("/in/a.git")).contains("lends objects to " + prefix + "/out/d.git");

        adoptBelow(node, prefix);

        assertThat(refusals(node)).isEmpty();
        assertThat(named(node, "out/d.git").id())
                .isLessThan(named(node, "in/a.git").id());
        assertThat(named(node, "in/c.git").canFetch(sha)).isTrue();
    }

    @Test
    @Tag("slow")
    void whatHoldfastLeftIsNotAdoptedAndAFormerReplicaOnlyOnRequest() {
        Node node = node("a");
        Foreign former = bare(node, "former.git");
        former.push("refs/heads/main");
        loseFromCatalog(former.adopt());
        bare(node, "unreadable.git").write("holdfast-replica", "noise");
        bare(node, "x.git.damaged-" + UUID.randomUUID());
        Foreign unfinished = bare(node, "unfinished.git");
        node.stores().sql("""
                INSERT INTO tombstones (repository_id, node, replica_path, origin, generation, nonce, remove_at)
                VALUES (987654321, 'a', ?, 1, 1, 1, now() + interval '1 day')""", unfinished.replicaPath());
        Foreign unstamped = Foreign.at(node, "@holdfast/zz/zz/1");
        Path all = former.directory().getParent();
        Map<Path, Integer> before = Foreign.contents(all);

        adoptBelow(node, prefix);
        adoptBelow(node, "@holdfast/zz");

        assertThat(Foreign.contents(all)).isEqualTo(before);
        assertThat(Foreign.untracked(node, node)).contains(unstamped.replicaPath());
        assertThat(refusals(node).get("/former.git")).contains("former_replicas");
        assertThat(refusals(node).get("/unreadable.git")).contains("former_replicas");

        awaitJob(node, start(node, Map.of("prefix", prefix, "former_replicas", true)), "done");

        assertThat(named(node, "former.git").refs()).containsOnlyKeys("refs/heads/main");
        assertThat(refusals(node).values())
                .satisfiesExactlyInAnyOrder(
                        reason -> assertThat(reason).contains("damaged replica"),
                        reason -> assertThat(reason).contains("belongs to repository 987654321"));
    }

    @Test
    @Tag("slow")
    void afterALostDatabaseOnlyTheNewestCopyIsAdopted() {
        Node a = node("a");
        Node b = node("b");
        Watch.wholeness(cluster.nodes());
        Repo repo = Watch.create(a, 2);
        repo.pushCommits("main", 1);
        Watch.settled(repo, 2);
        Map<String, String> refs = repo.refs();
        String path = replicaPath(repo);
        Path stale = repo.directory();
        Path newest = repo.via(b).directory();
        Watch.until(
                () -> assertThat(newest.resolve("holdfast-replica")).content().matches("(?s)2 \\d+ \\S+ 1 .*"));
        loseFromCatalog(repo);
        Foreign.restamp(stale, line -> "1 " + repo.id() + " 1 0 1 unchecked\n");
        Map<String, Object> request = Map.of("prefix", path, "former_replicas", true);

        awaitJob(a, start(a, request), "done");
        assertThat(a.api().list("/nodes/a/untracked"))
                .filteredOn(directory -> path.equals(directory.get("replica_path")))
                .singleElement()
                .satisfies(directory ->
                        assertThat(directory.get("refusal")).asString().contains("newer copy on the node b"));

        awaitJob(b, start(b, request), "done");
        assertThat(lookUp(b, path).refs()).isEqualTo(refs);
    }

    @Test
    @Tag("slow")
    void membersOfAPoolWaitWithoutAThreadAndShareOnTheOtherReplicasDiskToo() throws SQLException {
        Node a = node("a");
        Node b = node("b");
        Watch.wholeness(cluster.nodes());
        Pool pool = Pool.create(a, 12);
        List<Foreign> members = Stream.of(12, 12, 12).map(pool::member).toList();
        onRegistering("%", "PERFORM pg_advisory_xact_lock(17)");
        List<CompletableFuture<Repo>> adoptions;
        try (Connection connection = a.stores().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT pg_advisory_lock(17)");
            adoptions = members.stream()
                    .map(member -> CompletableFuture.supplyAsync(
                            () -> adoptWithTwoReplicas(member), task -> new Thread(task).start()))
                    .toList();
            Watch.until(() -> assertThat(
                            a.stores()
                                    .sql(
                                            "SELECT FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"))
                    .isNotEmpty());
            Watch.until(() -> assertThat(a.metric("holdfast_storage_transfers")).isEqualTo(1));
        }

        adoptions.forEach(adoption -> Watch.settled(adoption.join(), 2));

        List<Foreign> onB = members.stream()
                .map(member -> new Foreign(b, member.replicaPath(), member.work()))
                .toList();
        Watch.until(() -> assertThat(Pool.bytesOf(onB)).isLessThan(pool.bytes() * 5 / 4));
    }

    @Test
    @Tag("slow")
    void aPassingFailureHoldsUpNoOtherDirectoryAndTheJobIsRetried() {
        Node node = node("a");
        bare(node, "a.git");
        bare(node, "b.git");
        onRegistering("a.git", "RAISE 'no room' USING ERRCODE = 'disk_full'");

        long job = start(node, Map.of("prefix", prefix));

        awaitJob(node, job, "dead").body("last_error", containsString(prefix + "/a.git"));
        assertThat(refusals(node)).containsOnlyKeys("/a.git");
        assertThat(node.api().list("/jobs?repository_id=0&state=dead"))
                .extracting(listed -> ((Number) listed.get("id")).longValue())
                .containsExactly(job);
        Watch.until(() ->
                node.api().get("/events?limit=1000").body(containsString("\"type\":\"job_dead\",\"repository_id\":0")));

        onRegistering("a.git", "NULL");
        String other = node.api()
                .post("/tokens", Map.of("name", "other", "scope", "admin"))
                .extract()
                .path("token");
        assertThat(Watch.job(node.api().as(other).post("/nodes/a/adopt", Map.of("prefix", prefix))))
                .isEqualTo(job);
        awaitJob(node, job, "done");
        assertThat(refusals(node)).isEmpty();
        node.api().get("/events?limit=1000&types=repository_created").body("actor", everyItem(equalTo("admin")));
    }

    @Test
    @Tag("slow")
    void aCrashBetweenTheStampAndTheCatalogLeavesNothingOutAndAdoptsNothingTwice() throws SQLException {
        Node node = node("b");
        bare(node, "a.git");
        Foreign interrupted = bare(node, "b.git");
        String sha = interrupted.push("refs/heads/main");
        bare(node, "c.git");
        onRegistering("b.git", "PERFORM pg_advisory_xact_lock(17)");
        long job;
        long first;
        try (Connection connection = node.stores().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT pg_advisory_lock(17)");
            job = Watch.job(node("a").api().post("/nodes/b/adopt", Map.of("prefix", prefix)));
            Watch.until(() -> assertThat(interrupted.directory().resolve("holdfast-replica"))
                    .exists());
            awaitJob(node, job, "running").body("progress.done", equalTo(1)).body("progress.total", equalTo(3));
            first = named(node, "a.git").id();
            node.kill();
        }

        Watch.lapseClaims(node);
        node.start();

        awaitJob(node, job, "done");
        assertThat(node.api().list("/repositories?prefix={}", prefix)).hasSize(3);
        assertThat(named(node, "a.git").id()).isEqualTo(first);
        assertThat(named(node, "b.git").refs()).isEqualTo(Map.of("refs/heads/main", sha));
        Watch.wholeness(cluster.nodes());
    }

    /** A node of the cluster that the slow tests share. */
    private static Node node(String name) {
        if (cluster == null) {
            cluster = Cluster.start(
                    2,
                    node -> node.env("HOLDFAST_REPLICATION_FACTOR", 1)
                            .env("HOLDFAST_RETRY_LIMIT", 1)
                            .env("HOLDFAST_RETRY_FIRST_DELAY", "100ms"));
        }
        return cluster.node(name);
    }

    private Foreign bare(Node node, String name) {
        return Foreign.at(node, prefix + "/" + name);
    }

    private Foreign borrower(Node node, String name, String alternate, String sha) {
        Foreign borrower = bare(node, name);
        borrower.write("objects/info/alternates", alternate + "\n");
        borrower.git("update-ref", "refs/heads/main", sha);
        return borrower;
    }

    private Repo adoptWithTwoReplicas(Foreign member) {
        Node node = member.node();
        Map<String, Object> request = Map.of(
                "node",
                node.name(),
                "replica_path",
                member.replicaPath(),
                "relative_path",
                prefix + "/" + UUID.randomUUID(),
                "replication_factor",
                2);
        return Foreign.adopted(node, node.api().post("/repositories/adopt", request));
    }

    /** Has PostgreSQL run a statement whenever a repository with a name like that is about to enter the catalog. */
    private void onRegistering(String name, String statement) {
        cluster.stores().sql("""
                CREATE OR REPLACE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN IF NEW.relative_path LIKE '%s/%s' THEN %s; END IF; RETURN NEW; END $$;
                CREATE OR REPLACE TRIGGER fault BEFORE INSERT ON repositories FOR EACH ROW EXECUTE FUNCTION fault()""".formatted(prefix, name, statement));
    }

    private static void loseFromCatalog(Repo repo) {
        repo.node().stores().sql("""
                DELETE FROM repositories WHERE id = %1$d; DELETE FROM deleted_repositories WHERE id = %1$d""".formatted(repo.id()));
    }

    private Repo fork(Repo parent, String name) {
        parent.post("/forks", Map.of("relative_path", prefix + "/" + name)).statusCode(201);
        return named(parent.node(), name);
    }

    /** All are lost before the first is adopted. */
    private static List<Repo> loseAndAdopt(List<Repo> repos) {
        Node node = repos.get(0).node();
        List<String> paths = repos.stream().map(BulkAdoptionIT::replicaPath).toList();
        repos.forEach(BulkAdoptionIT::loseFromCatalog);
        return paths.stream()
                .map(path -> Foreign.adopted(node, Foreign.offer(node, node, path)))
                .toList();
    }

    private static String replicaPath(Repo repo) {
        return repo.get("").extract().path("replica_path");
    }

    private static List<Long> holders(Repo member, String object) {
        return member.get("/objects/{}/retained-by?forks=true", object)
                .statusCode(200)
                .extract()
                .jsonPath()
                .getList("repository_id", Long.class);
    }

    private static long start(Node node, Map<String, ?> request) {
        return Watch.job(node.api().post("/nodes/" + node.name() + "/adopt", request));
    }

    private static void adoptBelow(Node node, String directory) {
        awaitJob(node, start(node, Map.of("prefix", directory)), "done");
    }

    private static ValidatableResponse awaitJob(Node node, long job, String state) {
        Watch.until(() -> assertThat(
                        node.api().get("/jobs/" + job).extract().jsonPath().getMap("$"))
                .containsEntry("state", state));
        return node.api().get("/jobs/" + job);
    }

    private Repo named(Node node, String name) {
        return lookUp(node, prefix + "/" + name);
    }

    private static Repo lookUp(Node node, String relativePath) {
        ValidatableResponse found = node.api().get("/repositories/lookup?relative_path={}", relativePath);
        return new Repo(node, found.statusCode(200).extract().jsonPath().getLong("id"));
    }

    /** This test's untracked directories, without the prefix. Each has the reason for its refusal, or an empty text. */
    private Map<String, String> refusals(Node node) {
        return node.api().list("/nodes/{}/untracked", node.name()).stream()
                .filter(directory -> directory.get("replica_path").toString().startsWith(prefix))
                .collect(Collectors.toMap(
                        directory -> directory.get("replica_path").toString().substring(prefix.length()),
                        directory -> Objects.toString(directory.get("refusal"), "")));
    }
}
