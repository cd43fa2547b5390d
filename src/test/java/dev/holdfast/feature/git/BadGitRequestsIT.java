package dev.holdfast.feature.git;

import static dev.holdfast.feature.git.GitExchange.line;
import static dev.holdfast.feature.git.GitExchange.pack;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.HandmadePack;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests that stock Git would not send. Each is refused, and leaves the repository as it was. */
class BadGitRequestsIT {
    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(Node.ADMIN_TOKEN);
    private final String first = git.commit("first");

    @Test
    void aPackWithIncompleteHistoryIsRefusedAndLeavesNoFiles() {
        String second = git.commit("second");

        assertRefused(second, pack(git, "main~..main", "--revs"), "the commit " + first + " is missing");
        assertRefused(first, pack(git, first + "\n" + git.run("rev-parse", first + "^{tree}")), "the blob");
    }

    @Test
    void aLinkToAnObjectOfAnotherTypeIsRefusedWhereverThatIs() {
        String blob = git.run("rev-parse", "main:file.txt");
        String text =
                "tree " + blob + "\nauthor A <a@example.invalid> 1 +0000\ncommitter A <a@example.invalid> 1 +0000\n\n";
        String commit = git.pipe(text.getBytes(UTF_8), "hash-object", "-w", "--literally", "--stdin", "-t", "commit");

        assertRefused(commit, pack(git, commit + "\n" + blob), blob);
        git.run("push", repo.url(), "main");
        assertRefused(commit, pack(git, commit), blob + " is not a tree");
    }

    @Test
    void aPackThatIsCutShortOrDamagedIsRefused() {
        byte[] whole = pack(git, "main", "--revs");
        Random random = new Random(1);
        for (int round = 0; round < 10; round++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(8));
            assertRefused(first, damaged, "unpack The pack");
            assertRefused(first, Arrays.copyOf(whole, random.nextInt(whole.length)), "unpack The pack");
        }
    }

    @Test
    void aPackThatWouldTakeMoreThanTheHeapIsRefusedByWhatItAnnounces() {
        byte[] small = {1};
        long gibibyte = 1L << 30;

        assertRefused(first, new HandmadePack().bytes(1 << 30), "has 1073741824 objects");
        assertRefused(
                first,
                new HandmadePack().whole(Constants.OBJ_COMMIT, gibibyte, small).bytes(),
                "rebuilt in memory");
        assertRefused(
                first,
                new HandmadePack()
                        .whole(Constants.OBJ_BLOB, 1, small)
                        .delta(1, gibibyte, small)
                        .bytes(),
                "does not build the size that it announces");
        assertRefused(
                first,
                new HandmadePack()
                        .whole(Constants.OBJ_BLOB, 1 << 16, new byte[1 << 16])
                        .copies(1 << 14)
                        .bytes(),
                "core.bigFileThreshold");
        assertRefused(
                first,
                new HandmadePack()
                        .whole(Constants.OBJ_BLOB, 2 * gibibyte, small)
                        .bytes(),
                "2 GiB or more");
    }

    @ParameterizedTest
    @CsvSource({
        "0500, is malformed",
        "8580808080808080800001 0141, is malformed",
        "858080801001 0141, base of another size",
        "0502 0141, does not build the size"
    })
    void aDeltaThatGitCannotApplyIsRefused(String hex, String reason) {
        HandmadePack pack = new HandmadePack()
                .whole(Constants.OBJ_BLOB, 5, new byte[5])
                .rawDelta(HexFormat.of().parseHex(hex.replace(" ", "")));

        assertRefused(first, pack.bytes(), reason);
    }

    @Test
    void aDeltaThatLeadsBackToItselfIsRefusedAndTheStoredObjectStaysReadable() {
        git.run("push", repo.url(), "main");
        ObjectId commit = ObjectId.fromString(first);
        byte[] content = git.attempt("cat-file", "commit", first).out().getBytes(UTF_8);

        assertRefused(
                first, new HandmadePack().repetition(commit, content.length).bytes(), "is a delta on itself");
        assertRefused(
                first,
                new HandmadePack()
                        .whole(Constants.OBJ_COMMIT, content.length, content)
                        .repetition(commit, content.length)
                        .bytes(),
                "twice");

        assertThat(repo.canFetch(first)).isTrue();
    }

    @Test
    void aChainOfDeltasMayBeAsDeepAsGitMakesItAndNoDeeper() {
        HandmadePack pack = new HandmadePack().whole(Constants.OBJ_BLOB, 4, new byte[4]);
        for (int depth = 1; depth <= 4095; depth++) {
            pack.delta(4, 4, ByteBuffer.allocate(4).putInt(depth).array());
        }
        String deepest = git.pipe(ByteBuffer.allocate(4).putInt(4095).array(), "hash-object", "--stdin");

        assertThat(GitExchange.push(repo, "refs/tags/deep", deepest)
                        .send(pack.bytes())
                        .answer())
                .contains("ok refs/tags/deep");
        assertRefused(first, pack.delta(4, 4, "more".getBytes(UTF_8)).bytes(), "over 4095 deltas");
    }

    @Test
    void aRefToAnObjectThatNobodySentIsRefused() {
        byte[] empty = pack(git, "main..main", "--revs");

        assertThat(GitExchange.push(repo, "refs/heads/main", first).send(empty).answer())
                .contains("ng refs/heads/main", "does not have");
        assertThat(repo.refs()).isEmpty();
    }

    @Test
    void aStaleOldValueIsRefusedWithTheRealOne() {
        String theirs = repo.pushCommits("main", 1).get(0);

        assertThat(GitExchange.push(repo, "refs/heads/main", first)
                        .send(pack(git, "main", "--revs"))
                        .answer())
                .contains("ng refs/heads/main", "is at " + theirs);
    }

    @ParameterizedTest
    @CsvSource({
        "refs/heads/café, must be UTF-8",
        "refs/heads/a..b, valid ref name",
        "HEAD, valid ref name",
        "refs/keep-around, protected"
    })
    void aNameThatCannotBeStoredIsRefusedByName(String latin1, String reason) {
        String report = GitExchange.push(repo, latin1, first)
                .send(pack(git, "main", "--revs"))
                .answer();

        assertThat(report).contains("ng " + latin1 + " ", reason);
        assertThat(repo.refs()).isEmpty();
    }

    @Test
    void aBodyThatIsNotGitsProtocolIsA400() {
        for (String service : List.of("git-upload-pack", "git-receive-pack")) {
            for (String body : List.of("nonsense", "00", "0003", "ffffshort", line("want nothing") + "0000")) {
                for (Map<String, String> headers : List.of(
                        Map.of("Git-Protocol", "version=0"),
                        Map.of("Git-Protocol", "version=2"),
                        Map.of("Content-Encoding", "gzip"))) {
                    assertThat(GitExchange.of(repo, service, headers).send(body).status())
                            .as("%s %s %s", service, body, headers)
                            .isEqualTo(400);
                }
            }
        }
    }

    @Test
    void noOrderOfAFetchsLinesIsAFailureOfTheNode() {
        git.run("push", repo.url(), "main");
        String blob = git.run("rev-parse", "main:file.txt");
        List<String> packets = Stream.concat(
                        Stream.of("0000", "0000", "0001", "0004"),
                        Stream.concat(
                                        Stream.of("want ", "have ", "shallow ", "deepen-not ", "oid ")
                                                .flatMap(word -> Stream.of(first, blob, "1".repeat(40), "x")
                                                        .map(word::concat)),
                                        Stream.of(
                                                "done",
                                                "deepen 1",
                                                "deepen -1",
                                                "deepen x",
                                                "deepen-relative",
                                                "deepen-since 1",
                                                "deepen-since x",
                                                "filter tree:0",
                                                "filter x",
                                                "filter combine:%zz+",
                                                "filter combine:tree:1+object:type=blob",
                                                "filter sparse:oid=main:file.txt",
                                                "filter sparse:oid=" + "1".repeat(40),
                                                "deepen 2147483647",
                                                "sideband-all",
                                                "wait-for-done",
                                                "want-ref HEAD",
                                                "include-tag",
                                                "command=fetch",
                                                "command=ls-refs",
                                                "command=object-info",
                                                "size",
                                                ""))
                                .map(GitExchange::line))
                .toList();
        Random random = new Random(2);
        for (int round = 0; round < 150; round++) {
            boolean version2 = random.nextBoolean();
            String body = (version2 ? line("command=fetch") + "0001" : "")
                    + line("want " + (random.nextInt(4) == 0 ? blob : first))
                    + random.ints(random.nextInt(4), 0, packets.size())
                            .mapToObj(packets::get)
                            .collect(Collectors.joining())
                    + (version2 ? line("done") + "0000" : "0000" + line("done"));
            GitExchange fetch = GitExchange.of(
                            repo, "git-upload-pack", Map.of("Git-Protocol", "version=" + (version2 ? 2 : 0)))
                    .send(body);
            String answer = fetch.answer();
            assertThat(fetch.status()).as("%s: %s", body, answer).isIn(200, 400);
        }
        assertThat(repo.node()
                        .stores()
                        .value(String.class, "SELECT state FROM replicas WHERE repository_id = ?", repo.id()))
                .isEqualTo("sound");
    }

    @Test
    void aTreeWithBillionsOfPathsIsRefusedUnderASparseFilterAndServedUnderOthers() {
        String patterns = git.pipe("[malformed\n/f\n".getBytes(UTF_8), "hash-object", "-w", "--stdin");
        String entry = "100644 blob " + patterns;
        for (int level = 0; level < 10; level++) {
            String below = entry;
            String entries = IntStream.range(0, 10)
                    .mapToObj(name -> below + "\t" + name + "\n")
                    .collect(Collectors.joining());
            entry = "040000 tree " + git.pipe(entries.getBytes(UTF_8), "mktree");
        }
        String commit = git.run("commit-tree", "-m", "Many paths", entry.substring("040000 tree ".length()));
        git.run("push", repo.url(), commit + ":refs/heads/main");

        assertThat(Git.empty(Node.ADMIN_TOKEN)
                        .attempt("clone", "--bare", "--filter=sparse:oid=" + patterns, repo.url())
                        .err())
                .contains("too_large", "too many paths");
        assertThat(Git.cloneOf(repo.url(), Node.ADMIN_TOKEN, "--bare", "--filter=tree:20")
                        .run("count-objects", "-v"))
                .contains("in-pack: 12");
    }

    @Test
    void onlySmartHttpIsServed() {
        Api root = new Api(repo.url(), Node.ADMIN_TOKEN);

        root.get("/info/refs").statusCode(400).body(containsString("service"));
        root.get("/HEAD").statusCode(404);
        root.get("/git-upload-pack").statusCode(405).header("Allow", "POST");
        root.post("/git-receive-pack", "{}").statusCode(400).body(containsString("Content-Type"));
    }

    private void assertRefused(String tip, byte[] pack, String reason) {
        List<String> before = GitExchange.files(repo);

        assertThat(GitExchange.push(repo, "refs/heads/bad", tip).send(pack).answer())
                .contains(reason, "ng refs/heads/bad");
        assertThat(GitExchange.files(repo)).isEqualTo(before);
    }
}
