package dev.holdfast.feature.imports;

import static dev.holdfast.feature.imports.StartedImport.PATH;
import static dev.holdfast.feature.imports.StartedImport.answer;
import static dev.holdfast.feature.imports.StartedImport.packet;
import static dev.holdfast.feature.imports.StartedImport.request;
import static dev.holdfast.feature.imports.StartedImport.start;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;

import com.sun.net.httpserver.HttpExchange;
import dev.holdfast.feature.git.StockGitServer;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Imports from servers on loopback: stock Git, stock Git behind something that misbehaves, and Holdfast. */
class ImportIT {
    private static final String REFS = "application/x-git-upload-pack-advertisement";
    private static final String RESULT = "application/x-git-upload-pack-result";

    private final Node node = Node.shared();
    private final Git git = Git.init("");
    private final List<StockGitServer> servers = new ArrayList<>();

    @AfterEach
    void stopTheServers() {
        servers.forEach(StockGitServer::close);
    }

    @Test
    void anImportHasTheBranchesTheTagsAndTheDefaultBranch() {
        String tip = git.commit("one");
        git.run("checkout", "--quiet", "-b", "trunk");
        git.run("tag", "-a", "-m", "one", "v1");
        String review = git.commits("review", 1).get(0);
        git.run("update-ref", "refs/pull/1/head", review);
        git.run("branch", "-D", "review");

        StartedImport started = start(node, serve(git));
        Repo repo = started.awaitDone();

        assertThat(repo.refs())
                .isEqualTo(Map.of(
                        "refs/heads/main", tip, "refs/heads/trunk", tip, "refs/tags/v1", git.run("rev-parse", "v1")));
        repo.get("").body("default_branch", equalTo("trunk"));
        repo.get("/commits/" + review).statusCode(404);
        started.job().body("progress.step", equalTo("storing")).body("progress.done", greaterThan(100));
        assertThat(Git.cloneOf(repo.url(), node.token()).run("rev-parse", "HEAD"))
                .isEqualTo(tip);
    }

    @Test
    void aBadRequestIsRefusedAtOnce() {
        String url = serve(git);
        String taken = Repo.create(node).get("").extract().path("relative_path");

        Api.problem(node.api().post(PATH, request(url, "relative_path", taken)), 409, "already_exists");
        Api.invalid(node.api().post(PATH, request("file:///srv/app.git")), "url");
        Api.invalid(node.api().post(PATH, request(url, "password", "a\nb")), "password");
        Api.invalid(node.api().post(PATH, request(url, "virtual_storage", "nowhere")), "virtual_storage");
    }

    @Test
    @Tag("slow")
    void onlyAnUnlimitedAdminMayImport() {
        String limited = node.api()
                .post(
                        "/tokens",
                        Map.of(
                                "name",
                                "import-" + UUID.randomUUID(),
                                "scope",
                                "admin",
                                "repository_ids",
                                List.of(Repo.create(node).id())))
                .statusCode(201)
                .extract()
                .path("token");

        Api.problem(node.api().as(limited).post(PATH, request(serve(git))), 403, "forbidden");
    }

    @Test
    @Tag("slow")
    void anEmptySourceGivesAnEmptyRepository() {
        for (String url : List.of(serve(git), Repo.create(node).url())) {
            Repo repo = start(node, url, credentials()).awaitDone();

            assertThat(repo.refs()).isEmpty();
            repo.pushCommits("trunk", 1);
            repo.get("").body("default_branch", equalTo("trunk"));
        }
    }

    @Test
    @Tag("slow")
    void holdfastIsASourceToo() {
        Repo source = Repo.create(node);
        source.pushCommits("trunk", 3);
        source.pushCommits("main", 1);

        Repo repo = start(node, source.url(), credentials()).awaitDone();

        assertThat(repo.refs()).isEqualTo(source.refs());
        repo.get("").body("default_branch", equalTo("trunk"));
        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> repo.get("").body("size_bytes", greaterThan(0)));
        start(node, source.url()).awaitRefusal("needs credentials");
    }

    @Test
    @Tag("slow")
    void credentialsAreSentAndThenFoundNowhere() {
        git.commit("one");
        String basic = Base64.getEncoder().encodeToString("user-7f3a:pass-7f3a".getBytes(UTF_8));
        String url = serve(git, exchange -> {
            String sent = exchange.getRequestHeaders().getFirst("Authorization");
            String echo = "Unknown: " + new String(Base64.getDecoder().decode(sent.substring(6)), UTF_8) + " " + sent;
            boolean known = sent.equals("Basic " + basic)
                    && exchange.getRequestURI().getQuery().endsWith("key=query-7f3a");
            return !known && answer(exchange, 401, "text/plain", echo + " " + exchange.getRequestURI());
        });

        start(node, url + "?key=query-7f3a", "username", "user-7f3a", "password", "pass-7f3a")
                .awaitDone();
        start(node, url.replace("//", "//user-7f3a:pass-7f3a@") + "?key=query-7f3a")
                .awaitDone();
        StartedImport wrong = start(node, url + "?key=wrong-7f3a", "username", "user-7f3a", "password", "pass-7f3a");
        wrong.awaitRefusal("does not accept the credentials. It says: Unknown: ***:*** Basic ***");

        String badRef = packet("1".repeat(40) + " refs/heads/.." + "x".repeat(80) + "pass-7f3a" + "x".repeat(200));
        start(node, serve(git, exchange -> answer(exchange, 200, REFS, badRef)), "password", "pass-7f3a")
                .awaitRefusal("x***x");

        String metrics = node.management().get("/q/metrics").extract().asString();
        assertThat(List.of(node.log(), metrics, allTables()))
                .noneMatch(text -> text.matches("(?s).*(user|pass|query|wrong)-7f3a.*") || text.contains(basic));
        assertThat(node.log().lines().filter(line -> line.contains("import job " + wrong.jobId() + " ")))
                .allMatch(line -> line.contains("INFO"));
        wrong.retry();
        wrong.awaitRefusal("Send the import again");
    }

    @Test
    @Tag("slow")
    void aRequestThatIsSentAgainGetsItsJobAndItsReceiptDoesNotDependOnThePassword() {
        String key = UUID.randomUUID().toString();
        Map<String, Object> body = request(serve(git), "username", "alice", "password", "one");
        int job = send(key, body).statusCode(202).extract().path("id");
        new StartedImport(job, new Repo(node, 0)).awaitDone();

        send(key, body).statusCode(202).body("id", equalTo(job));
        body.putAll(Map.of("password", "two", "url", body.get("url") + "?key=three"));
        send(key, body).statusCode(202).body("id", equalTo(job));
        body.put("relative_path", "another");
        Api.problem(send(key, body), 409, "idempotency_key_reused");
    }

    @Test
    @Tag("slow")
    void aRedirectOnTheHostIsFollowedWithoutTakingCredentialsToAnotherPort() {
        git.commit("one");
        List<String> authorized = new CopyOnWriteArrayList<>();
        String moved = serve(git, exchange -> {
            if (exchange.getRequestHeaders().containsKey("Authorization")) {
                authorized.add(exchange.getRequestURI().getPath());
            }
            return !exchange.getRequestURI().getPath().startsWith("/stock.git/") && redirect(exchange, "/stock.git");
        });

        start(node, serve(git, exchange -> redirect(exchange, moved)), "password", "pass-7f3a")
                .awaitDone();
        assertThat(authorized).isEmpty();
        start(node, moved.replace(".git", ""), "password", "pass-7f3a").awaitDone();
        assertThat(authorized)
                .containsExactly("/stock/info/refs", "/stock.git/info/refs", "/stock.git/git-upload-pack");
        start(node, serve(git, exchange -> redirect(exchange, "/again"))).awaitRefusal("more than 5 times");
    }

    @Test
    @Tag("slow")
    void aSourceThatIsNoSmartGitServerKillsTheJobAtOnce() {
        String tip = git.commit("one");

        assertRefused(exchange -> answer(exchange, 404, "text/plain", "x".repeat(100_000)), "answered 404");
        assertRefused(exchange -> answer(exchange, 200, "text/html", "<html>"), "not a Git repository");
        assertRefused(exchange -> answer(exchange, 200, "text/plain", tip + "\trefs/heads/main\n"), "dumb protocol");
        assertRefused(exchange -> answer(exchange, 200, REFS, "<html>"), "does not follow Git's protocol");
        assertRefused(exchange -> answer(exchange, 200, REFS, packet("ERR go away")), "It says: go away");
        assertRefused(exchange -> endless(exchange, REFS, "", tip + " refs/" + "x".repeat(60_000)), "128 MiB");
        assertRefused(
                exchange -> isFetch(exchange) && endless(exchange, RESULT, packet("NAK\n"), "\2hello"), "without end");
    }

    @Test
    @Tag("slow")
    void aSourceIsCheckedAsAPushIs() {
        git.commit("one");
        String tip = git.commit("two");
        Git sha256 = Git.init("", "--object-format=sha256");
        sha256.commit("one");
        String clash = packet(tip + " refs/heads/a\0side-band-64k") + packet(tip + " refs/heads/a/b") + "0000";

        start(node, serve(Git.cloneOf("file://" + git.directory(), "", "--depth=1")))
                .awaitRefusal("shallow");
        start(node, serve(sha256)).awaitRefusal("SHA-256");
        assertRefused(exchange -> !isFetch(exchange) && answer(exchange, 200, REFS, clash), "cannot exist beside");

        String tree = git.run("rev-parse", "HEAD^{tree}");
        String dangerous = git.pipe(("040000 tree " + tree + "\t.git\n").getBytes(UTF_8), "mktree");
        git.run("branch", "dangerous", git.run("commit-tree", "-m", "three", dangerous));
        assertRefused(exchange -> false, "The pack is refused");
    }

    @Test
    @Tag("slow")
    void aNameThatIsTakenMeanwhileKillsTheJobWhichWorksOnceTheNameIsFree() {
        git.commit("one");
        String name = "taken/" + UUID.randomUUID();
        List<Repo> rivals = new CopyOnWriteArrayList<>();
        String url = serve(git, exchange -> {
            if (rivals.isEmpty()) {
                rivals.add(Repo.create(node, Map.of("relative_path", name)));
            }
            return false;
        });

        StartedImport started = start(node, url, "relative_path", name);
        started.awaitRefusal("There is already a repository");
        node.api().delete(rivals.get(0).path(""));
        started.retry();

        assertThat(started.awaitDone().refs()).containsOnlyKeys("refs/heads/main");
    }

    @Test
    @Tag("slow")
    void aFailureThatMayPassIsRetriedWithTheCredentials() {
        git.commit("one");
        AtomicInteger fetches = new AtomicInteger();
        List<String> errors = new CopyOnWriteArrayList<>();
        String url = serve(git, exchange -> {
            if (!exchange.getRequestHeaders().containsKey("Authorization")) {
                return answer(exchange, 401, "text/plain", "");
            }
            errors.add(node.stores()
                    .sql("SELECT last_error FROM jobs WHERE kind = 'import' AND state = 'running'")
                    .toString());
            return switch (isFetch(exchange) ? fetches.incrementAndGet() : 0) {
                case 1 -> answer(exchange, 503, "text/plain", "busy");
                case 2 -> answer(exchange, 200, RESULT, packet("NAK\n") + packet("\1PACK"));
                case 3 -> answer(exchange, 200, RESULT, packet("ERR not our ref"));
                case 4 -> answer(exchange, 200, RESULT, packet("NAK\n") + packet("\3out of memory"));
                case 5 -> withKeepAlives(exchange);
                default -> false;
            };
        });

        StartedImport started = start(node, url, "password", "pass-7f3a");

        assertThat(started.hurryUntilDone().refs()).containsOnlyKeys("refs/heads/main");
        assertThat(String.join("\n", errors))
                .containsSubsequence("answered 503", "broke off", "It says: not our ref", "It says: out of memory");
        started.job().body("attempts", equalTo(4));
    }

    @Test
    @Tag("slow")
    void aSourceThatStaysAwayIsGivenUpAsRefused() {
        String url = serve(git, exchange -> answer(exchange, 503, "text/plain", "busy"));
        StartedImport started = start(node, url, "password", "pass-7f3a");

        await().until(() -> !node.stores()
                .sql(
                        "UPDATE jobs SET attempts = 5, run_at = now() WHERE id = ? AND state = 'pending' RETURNING id",
                        started.jobId())
                .isEmpty());

        started.repo().awaitJob(started.jobId(), "dead");
        started.job()
                .body("reason", equalTo("refused"))
                .body("last_error", containsString("busy (given up at attempt 6)"));
        assertThat(node.stores().sql("SELECT FROM imports WHERE job_id = ? AND source_url IS NULL", started.jobId()))
                .hasSize(1);
    }

    /** Sends the pack in two parts, with a keep-alive before each. */
    private boolean withKeepAlives(HttpExchange exchange) throws IOException {
        String name = git.pipe("main\n".getBytes(UTF_8), "pack-objects", "--quiet", "--revs", "all")
                .strip();
        String pack = Files.readString(git.directory().resolve("all-" + name + ".pack"), ISO_8859_1);
        String parts = "0005\1" + packet("\1" + pack.substring(0, 20)) + "0005\1" + packet("\1" + pack.substring(20));
        return answer(exchange, 200, RESULT, packet("NAK\n") + parts + "0000");
    }

    private Object[] credentials() {
        return new Object[] {"username", "git", "password", node.token()};
    }

    private String serve(Git repository) {
        return serve(repository, exchange -> false);
    }

    private String serve(Git repository, StockGitServer.Front front) {
        StockGitServer server = new StockGitServer(repository, front);
        servers.add(server);
        return server.url();
    }

    private void assertRefused(StockGitServer.Front front, String why) {
        start(node, serve(git, front)).awaitRefusal(why);
    }

    private ValidatableResponse send(String key, Map<String, Object> body) {
        return node.api()
                .request()
                .header("Idempotency-Key", key)
                .contentType("application/json")
                .body(body)
                .post(PATH)
                .then();
    }

    private String allTables() {
        return node.stores().sql("SELECT relid::regclass::text AS name FROM pg_stat_user_tables").stream()
                .map(table -> node.stores().sql("SELECT whole::text FROM " + table.get("name") + " whole"))
                .toList()
                .toString();
    }

    private static boolean isFetch(HttpExchange exchange) {
        return exchange.getRequestMethod().equals("POST");
    }

    private static boolean redirect(HttpExchange exchange, String to) throws IOException {
        exchange.getResponseHeaders().add("Location", to + "/info/refs?service=git-upload-pack");
        return answer(exchange, 301, "text/plain", "");
    }

    /** Sends one packet again and again, until the node hangs up. */
    private static boolean endless(HttpExchange exchange, String type, String start, String data) throws IOException {
        byte[] repeated = packet(data).getBytes(UTF_8);
        exchange.getResponseHeaders().add("Content-Type", type);
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(start.getBytes(UTF_8));
        while (true) {
            exchange.getResponseBody().write(repeated);
        }
    }
}
