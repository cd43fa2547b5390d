package dev.holdfast.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * An upgrade from each {@link Release}, in each {@link Topology}. The release stores one of everything and is stopped.
 * Today's build then starts on the same stores and disks, and each test uses one of the things that it finds there.
 */
@Tag("slow")
@DisabledIfSystemProperty(named = "holdfast.binary", matches = ".+", disabledReason = "Releases are built for the JVM")
@ParameterizedClass(name = "from {0}, on {1}")
@MethodSource("upgrades")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ReleaseIT {
    private static List<Node> nodes = List.of();
    private static Node node;
    private static StoredHistory pushed;
    private static StoredHistory housekept;
    private static StoredHistory adopted;
    private static StoredHistory deleted;
    private static String deletedPath;
    private static byte[] backup;
    private static StoredGarbage garbage;
    private static StoredPins pins;
    private static StoredPins.Held aboutToExpire;
    private static StoredNote note;
    private static StoredTokens tokens;
    private static StoredMigration migration;
    private static StoredCopy copy;
    private static RecordedAnswers answers;
    private static long eventCursor;

    @Parameter(0)
    Release release;

    @Parameter(1)
    Topology topology;

    static Stream<Arguments> upgrades() {
        return Stream.of(Release.values())
                .flatMap(release -> Stream.of(Topology.values()).map(topology -> Arguments.of(release, topology)));
    }

    @BeforeParameterizedClassInvocation
    static void storeAndUpgrade(Release release, Topology topology) throws IOException, InterruptedException {
        Path jar = release.jar();
        Db application = new Db("application", Stores.fresh().databaseUrl());
        nodes = topology.start(each -> each.jar(jar).env(application.setting()).env("HOLDFAST_STOP_DELAY", "0s"));
        node = nodes.get(0);
        awaitEveryNode();

        storeOneOfEverything(application);

        nodes.forEach(each -> each.process().destroy());
        nodes.forEach(Node::awaitExit);
        nodes.forEach(each -> each.jar(Node.JAR).launch());
        nodes.forEach(Node::awaitStarted);
        awaitEveryNode();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        nodes.forEach(Node::close);
    }

    /** It comes first, because the other tests change these answers. */
    @Test
    @Order(1)
    void readsAreAnsweredAsTheReleaseAnsweredThem() {
        answers.assertRepeatedBy(node.api());
    }

    @Test
    void aRepositoryThatWasPushedToServesAndTakesWrites() {
        useFully(pushed);
    }

    @Test
    void anAdoptedRepositoryServesAndTakesWrites() {
        useFully(adopted);
    }

    @Test
    void aDeletedRepositoryCanBeAdoptedAgain() {
        Api.problem(deleted.repo().get(""), 404, "repository_not_found");

        StoredHistory undeleted = deleted.in(StoredHistory.adopt(node, deletedPath, "undeleted.git"));

        assertThat(undeleted.repo().id()).isGreaterThan(aboutToExpire.repo().id());
        assertServes(undeleted);
        assertTakesWrites(undeleted.repo());
    }

    @Test
    void aBackupFileRestores() {
        Repo restored = Backups.restore(node, backup);

        restored.get("/pins/" + housekept.pinned()).body("owners.owner", contains(StoredHistory.OWNER));
        useFully(housekept.in(restored));
    }

    @Test
    void unreachableObjectsStayForTheirGracePeriodAndThenGo() {
        Repo repo = garbage.repo();
        List<String> unreachable = List.of(garbage.letGo(), garbage.refused());

        repo.prune(StoredGarbage.GRACE_SECONDS);
        assertThat(unreachable).allMatch(repo::canFetch);

        repo.prune(0);
        assertThat(unreachable).noneMatch(repo::canFetch);
        ReplicaChecks.verify(repo);
    }

    @Test
    void pendingPinsProtectTheirCommitsAndAreWrittenOnResume() {
        Repo repo = pins.pending().repo();
        repo.prune(0);
        pins.fork().prune(0);

        StoredPins.mode(repo, "retry");

        assertKept(pins.pending());
        assertKept(pins.fromFork());
    }

    @Test
    void aDeadPinIsWrittenOnceItsStorageIsBack() {
        Repo repo = pins.dead().repo();
        pins.dead().awaitState("dead");

        pins.outage().forEach(Faults.Fault::close);
        node.api().post("/jobs/retry?repository_id=" + repo.id()).statusCode(200);

        assertKept(pins.dead());
    }

    @Test
    void aMissingPinIsWrittenOnceItsCommitHasArrived() {
        Repo repo = pins.missing().repo();
        repo.pushCommits("main", 1);
        pins.unpushed().run("push", "--quiet", repo.url(), "main:late");
        repo.deleteBranch("late");
        repo.prune(0);

        pins.missing().pin(Map.of()).body("results.outcome", contains("written"));

        assertKept(pins.missing());
    }

    @Test
    void aPinLastsUntilItExpires() {
        await().untilAsserted(() ->
                aboutToExpire.repo().get("/pins/" + aboutToExpire.sha()).statusCode(404));

        assertKept(pins.expiring());
    }

    @Test
    void aNoteKeepsItsDiffAndItsDiscussionGoesOn() {
        Repo repo = note.repo();
        repo.prune(0);
        repo.get("/diff?from={}&to={}", note.base(), note.head()).statusCode(200);

        long reply = note.addToDiscussion("Fixed.");
        node.api().post("/discussions/" + StoredNote.DISCUSSION + "/resolve").statusCode(200);

        node.api()
                .get("/notes?discussion_id=" + StoredNote.DISCUSSION)
                .body("findAll { it.resolved_at }.id", contains((int) note.id(), (int) reply));
        node.api().delete("/notes/" + note.id()).statusCode(204);
        repo.get("/pins/" + note.head()).body("owners.owner", contains("note/" + reply));
    }

    @Test
    void tokensMayDoWhatTheyCouldAndNoMore() {
        Api api = node.api();
        Git git = Git.init(tokens.writer());
        git.commit("by a token of the release");
        git.run("push", "--quiet", Repo.create(node).url(), "main");
        Api.problem(api.as(tokens.writer()).get("/tokens"), 403, "forbidden");

        api.as(tokens.limited()).get(pushed.repo().path("")).statusCode(200);
        Api.problem(api.as(tokens.limited()).get(adopted.repo().path("")), 404, "repository_not_found");
        Api.problem(api.as(tokens.revoked()).get("/tokens/current"), 401, "unauthenticated");
        Api.problem(api.as(tokens.expired()).get("/tokens/current"), 401, "unauthenticated");
    }

    @Test
    void aRunningMigrationGoesOnAndFinishes() {
        Job job = migration.job();
        long before = migration.rowsMigrated();
        await().until(() -> migration.rowsMigrated() > before);
        assertThat(job.read()).containsEntry("state", "active");

        node.api()
                .patch("/migrations/" + job.id(), Map.of("pause_ms", 0, "max_sub_batch_size", 10_000))
                .statusCode(200);
        await().untilAsserted(() -> assertThat(job.read()).containsEntry("state", "finished"));
        job.post("finalize").statusCode(202);

        await().untilAsserted(() -> assertThat(job.read()).containsEntry("state", "finalized"));
        assertThat(migration.rowsMigrated()).isEqualTo(StoredMigration.ROWS);
    }

    @Test
    void aRunningCopyGetsTodaysGuardAndEndsRight() {
        copy.assertEndsRight();
    }

    @Test
    void anEventCursorGoesOnFromWhereItWas() {
        Repo repo = Repo.create(node);

        List<Map<String, Object>> events = node.api().list("/events?after={}", eventCursor);

        assertThat(events)
                .filteredOn(event -> event.get("type").equals("repository_created"))
                .extracting(event -> ((Number) event.get("repository_id")).longValue())
                .startsWith(aboutToExpire.repo().id())
                .endsWith(repo.id());
    }

    @Test
    void oneHousekeepingRunBringsAReplicaToTodaysLayout() throws IOException {
        housekept.repo().prune(0);

        for (Node each : nodes) {
            Path objects = housekept.repo().via(each).directory().resolve("objects");
            try (Stream<Path> files = Files.list(objects.resolve("pack"))) {
                List<String> bases = files.map(Path::toString)
                        .filter(file -> file.matches(".*/pack-base-[^/]*\\.pack"))
                        .toList();
                assertThat(bases).hasSize(1);
                assertThat(Path.of(bases.get(0).replaceFirst("pack$", "bitmap")))
                        .isNotEmptyFile();
            }
            assertThat(objects.resolve("info/commit-graph")).isNotEmptyFile();
        }
    }

    private static void storeOneOfEverything(Db application) {
        pushed = StoredHistory.pushedTo(node);
        adopted = StoredHistory.adoptedBy(node);
        housekept = StoredHistory.pushedTo(node);
        housekept.repo().prune(0);
        backup = Backups.take(housekept.repo());
        deleted = StoredHistory.pushedTo(node);
        deletedPath = deleted.repo().get("").extract().path("replica_path");
        Stream.of(pushed, adopted, deleted).forEach(each -> ReplicaChecks.awaitCurrent(each.repo(), nodes.size()));
        node.api().delete(deleted.repo().path("")).statusCode(204);
        garbage = StoredGarbage.on(node);
        note = StoredNote.on(node);
        tokens = StoredTokens.issue(pushed.repo());
        migration = StoredMigration.start(node, application);
        copy = StoredCopy.start(node, application);
        pins = StoredPins.on(nodes);
        answers = new RecordedAnswers(node.api(), readsToRecord());

        // The last repository is made after the cursor, so its events are still unread at the upgrade.
        List<Map<String, Object>> events = node.api().list("/events");
        eventCursor = ((Number) events.get(events.size() - 1).get("id")).longValue();
        aboutToExpire = StoredPins.expiringAt(node, Instant.now().plusSeconds(5));
    }

    private static List<String> readsToRecord() {
        List<String> paths = new ArrayList<>(List.of("/notes", "/tokens", "/settings"));
        for (Repo repo : List.of(pushed.repo(), adopted.repo())) {
            Stream.of("", "/refs", "/ref-changes", "/pins").map(repo::path).forEach(paths::add);
            paths.add("/events?repository_id=" + repo.id());
        }
        Stream.of(pins.pending(), pins.missing(), pins.expiring())
                .forEach(pin -> paths.add(pin.repo().path("/pins")));
        return paths;
    }

    private static void awaitEveryNode() {
        await().untilAsserted(() -> nodes.forEach(each -> each.api()
                .get("/nodes")
                .body("findAll { it.healthy && it.circuit == 'closed' }", hasSize(nodes.size()))));
    }

    private static void useFully(StoredHistory history) {
        Repo repo = history.repo();
        nodes.forEach(each -> assertServes(history.in(repo.via(each))));
        ReplicaChecks.verify(repo);
        assertTakesWrites(repo);
        repo.prune(0);
        ReplicaChecks.verify(repo);
        ReplicaChecks.awaitCurrent(repo, nodes.size());
        assertThat(List.of(history.tip(), history.pinned())).allMatch(repo::canFetch);
    }

    private static void assertServes(StoredHistory history) {
        Repo repo = history.repo();
        assertThat(repo.refs()).isEqualTo(history.refs());
        repo.get("/commits/{}/files/README", history.tip()).statusCode(200).body(equalTo(StoredHistory.README));
        repo.get("/pins/" + history.pinned()).body("state", equalTo("kept"));

        Git clone = Git.cloneOf(repo.url(), node.token());
        clone.run("fetch", "--quiet", "origin", history.pinned());
        clone.run("fsck", "--full", "--strict");
        assertThat(clone.run("rev-parse", "HEAD")).isEqualTo(history.tip());
    }

    private static void assertTakesWrites(Repo repo) {
        int generation = repo.get("").extract().path("generation");
        Git clone = Git.cloneOf(repo.url(), node.token());
        String sha = clone.commit("after the upgrade");

        clone.run("push", "--quiet", "origin", "main", ":topic");
        repo.pin("after the upgrade", sha).body("results.outcome", contains("written"));

        repo.get("").body("generation", greaterThan(generation));
        assertThat(repo.refs()).containsEntry("refs/heads/main", sha).doesNotContainKey("refs/heads/topic");
    }

    /** The pin gets its ref, and its commit outlasts housekeeping with no grace. */
    private static void assertKept(StoredPins.Held pin) {
        pin.awaitState("kept");
        pin.repo().prune(0);
        assertThat(pin.repo().canFetch(pin.sha())).isTrue();
    }
}
