package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clones and fetches by stock Git, in both protocols, from one history that no test changes. */
class FetchIT {
    private static final long FIRST_DAY = 1_600_000_000;
    private static final long DAY = 86_400;
    private static final int COMMITS = 10;

    private static Repo repo;
    private static Git source;

    @BeforeAll
    static void pushHistory() {
        repo = Repo.create(Node.shared());
        source = Git.init(Node.ADMIN_TOKEN);
        String commit =
                "commit refs/heads/main\ncommitter T <t@example.invalid> %d +0000\ndata 0\nM 644 inline dir/file\ndata <<END\nversion %d\nEND\n\n";
        String history = IntStream.range(0, COMMITS)
                .mapToObj(day -> commit.formatted(FIRST_DAY + day * DAY, day))
                .collect(Collectors.joining());
        source.pipe(history.getBytes(UTF_8), "fast-import", "--quiet");
        source.run("tag", "light", "main~7");
        source.run("tag", "--annotate", "--message=One", "v1", "main~4");
        source.run("tag", "--annotate", "--message=Nested", "nested", "v1");
        source.run("tag", "--annotate", "--message=A file", "file", "main:dir/file");
        source.run("push", "--quiet", "--mirror", repo.url());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aCloneHasEveryBranchAndTag(int protocol) {
        Git clone = cloned(repo, protocol);

        assertThat(clone.run("show-ref", "--heads", "--tags", "--dereference"))
                .isEqualTo(source.run("show-ref", "--dereference"));
        assertThat(clone.run("ls-remote", "--tags", "origin")).isEqualTo(source.run("ls-remote", "--tags", "."));
        assertThat(clone.directory().resolve("dir/file")).hasContent("version 9");
        clone.run("fsck", "--strict");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aShallowCloneCanBeDeepenedAndThenCompleted(int protocol) {
        Git clone = cloned(repo, protocol, "--depth=2", "--no-tags");
        assertThat(length(clone)).isEqualTo(2);

        clone.run("fetch", "--deepen=3");
        assertThat(length(clone)).isEqualTo(5);

        clone.run("fetch", "--depth=7");
        assertThat(length(clone)).isEqualTo(7);

        clone.run("fetch", "--unshallow");
        assertThat(length(clone)).isEqualTo(COMMITS);
        assertThat(clone.run("rev-parse", "--is-shallow-repository")).isEqualTo("false");
        clone.run("fsck");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aCloneCanEndAtADateOrAtATag(int protocol) {
        Git since = cloned(repo, protocol, "--shallow-since=" + (FIRST_DAY + 7 * DAY - 1));
        assertThat(length(since)).isEqualTo(3);
        since.run("fetch", "--shallow-since=" + (FIRST_DAY + 4 * DAY - 1));
        assertThat(length(since)).isEqualTo(6);
        since.run("fsck");

        assertThat(length(cloned(repo, protocol, "--shallow-exclude=v1"))).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({
        "0, blob:none, blob",
        "2, blob:none, blob",
        "0, tree:0, tree",
        "2, tree:0, tree",
        "2, blob:limit=1, blob"
    })
    void aPartialCloneFetchesWhatItLacksWhenItNeedsIt(int protocol, String filter, String leftOut) {
        Git clone = cloned(repo, protocol, "--filter=" + filter, "--no-checkout", "--no-tags");

        assertThat(clone.run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"))
                .contains("commit")
                .doesNotContain(leftOut);
        assertThat(clone.run("show", "origin/main~3:dir/file")).isEqualTo("version 6");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aFetchBringsNewCommitsAndTheirTagsAndShowsProgress(int protocol) {
        Repo own = Repo.create(Node.shared());
        Git author = Git.init(Node.ADMIN_TOKEN);
        author.commit("first");
        author.run("push", own.url(), "main");
        Git clone = cloned(own, protocol);
        clone.commits("unrelated", 300);
        String second = author.commit("second");
        author.run("tag", "--annotate", "--message=Two", "v2");
        author.run("push", "--follow-tags", own.url(), "main");

        Git.Result fetch = clone.attempt("fetch", "--progress");

        assertThat(fetch.err()).contains("remote: Counting objects", "remote: Total 4");
        assertThat(clone.run("rev-parse", "origin/main", "v2^{}").lines()).containsExactly(second, second);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aCloneThatIsAskedForAgainHasTheNewTagsAndNothingThatWasPruned(int protocol) {
        Repo own = Repo.create(Node.shared());
        Git author = Git.init(Node.ADMIN_TOKEN);
        String sha = author.commit("first");
        author.run("push", own.url(), "main");
        cloned(own, protocol, "--single-branch").run("fsck");

        author.run("tag", "--annotate", "--message=Late", "late");
        author.run("push", own.url(), "late");
        assertThat(cloned(own, protocol, "--single-branch").run("tag")).isEqualTo("late");

        author.run("push", own.url(), ":late");
        own.deleteBranch("main");
        assertThat(own.canFetch(sha)).isTrue();
        own.prune(0);
        assertThat(own.canFetch(sha)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void fourHundredBranchesAreCloned(int protocol) {
        Repo own = Repo.create(Node.shared());
        Git author = Git.init(Node.ADMIN_TOKEN);
        String branches = author.commits("main", 400).stream()
                .map(sha -> "create refs/heads/b-" + sha + " " + sha + "\n")
                .collect(Collectors.joining());
        author.pipe(branches.getBytes(UTF_8), "update-ref", "--stdin");
        author.run("push", "--quiet", "--mirror", own.url());

        assertThat(cloned(own, protocol, "--bare").run("show-ref"))
                .hasLineCount(401)
                .isEqualTo(author.run("show-ref"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aPinnedCommitIsHiddenAndCanBeFetchedByItsSha(int protocol) {
        Repo own = Repo.create(Node.shared());
        String sha = own.pushCommits("topic", 3).get(2);
        own.pin("review", sha).statusCode(200);
        own.deleteBranch("topic");
        own.pushCommits("main", 1);
        Git clone = cloned(own, protocol, "--mirror");

        assertThat(clone.run("ls-remote", "origin")).doesNotContain("keep-around", sha);
        assertThat(clone.attempt("fetch", "origin", "refs/keep-around/" + sha).err())
                .contains("couldn't find remote ref");
        assertThat(clone.attempt("fetch", "--shallow-exclude=refs/keep-around/" + sha)
                        .err())
                .contains("is not a ref");
        clone.run("fetch", "origin", sha);
        assertThat(clone.run("rev-list", "--count", sha)).isEqualTo("3");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void askingForWhatIsNotThereIsRefusedAndIsNoDamage(int protocol) {
        String absent = "1".repeat(40);
        Git clone = cloned(repo, protocol);

        assertThat(clone.attempt("fetch", "origin", absent).err()).contains(absent + " not valid");
        assertThat(clone.attempt("fetch", "--depth=1", "origin", absent).err()).contains(absent + " not valid");
        assertThat(clone.attempt("fetch", "--shallow-exclude=" + absent).err()).contains(absent + " not valid");
        assertThat(clone.attempt("fetch", "--shallow-exclude=no-such-tag").err())
                .contains("no-such-tag");
        assertThat(repo.node()
                        .stores()
                        .value(String.class, "SELECT state FROM replicas WHERE repository_id = ?", repo.id()))
                .isEqualTo("sound");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void theFirstBranchPushedIsCheckedOutUntilAnotherIsChosen(int protocol) {
        Repo own = Repo.create(Node.shared());
        own.pushCommits("trunk", 1);
        own.pushCommits("main", 1);
        assertThat(cloned(own, protocol).run("branch", "--show-current")).isEqualTo("trunk");

        own.patch(Map.of("default_branch", "main")).statusCode(200);
        assertThat(cloned(own, protocol).run("branch", "--show-current")).isEqualTo("main");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void datesAfter2038And2106CountAsTheyAre(int protocol) {
        Repo own = Repo.create(Node.shared());
        Git author = Git.init(Node.ADMIN_TOKEN);
        String history = Stream.of(FIRST_DAY, 2_400_000_000L, 2_400_000_001L, 4_400_000_000L, 4_400_000_001L)
                .map(date -> "commit refs/heads/main\ncommitter T <t@example.invalid> " + date + " +0000\ndata 0\n\n")
                .collect(Collectors.joining());
        author.pipe(history.getBytes(UTF_8), "fast-import", "--quiet");
        author.run("push", "--quiet", own.url(), "main");

        Git clone = cloned(own, protocol, "--shallow-since=@4400000001 +0000");
        assertThat(length(clone)).isEqualTo(1);
        clone.run("fetch", "--shallow-since=@2400000001 +0000");
        assertThat(length(clone)).isEqualTo(3);
        clone.run("fetch", "--depth=4");
        assertThat(length(clone)).isEqualTo(4);
        clone.run("fetch", "--unshallow");
        assertThat(length(clone)).isEqualTo(5);
    }

    @Test
    void aCloneCopiesTheBaseAsItLiesAndStillGetsItsTags() throws IOException {
        Repo own = Repo.create(Node.shared());
        source.run("push", "--quiet", "--mirror", own.url());
        own.prune(3600);

        Git clone = cloned(own, 2, "--single-branch");

        assertThat(clone.run("tag")).isEqualTo(source.run("tag"));
        String base = pack(own.directory(), ".bitmap");
        int header = 12;
        int checksum = 20;
        assertThat(pack(clone.directory().resolve(".git"), ".idx"))
                .contains(base.substring(header, base.length() - checksum));
    }

    @ParameterizedTest
    @CsvSource({
        "--filter=sparse:oid=main:nothing, does not exist",
        "--filter=sparse:oid=main:dir, is not a file",
        "--filter=sparse:oid=main:/, is not a file",
        "--filter=sparse:oid=:/version, must be a SHA or <ref>:<path>",
        "--shallow-since=2030-01-01, no commits selected"
    })
    void aCloneThatCannotBeMadeIsToldWhy(String option, String reason) {
        assertThat(Git.empty(Node.ADMIN_TOKEN)
                        .attempt("clone", option, repo.url())
                        .err())
                .contains(reason);
    }

    @Test
    void aCloneOfAnEmptyRepositoryIsOnItsDefaultBranch() {
        Repo own = Repo.create(
                Node.shared(), Map.of("relative_path", UUID.randomUUID().toString(), "default_branch", "develop"));

        assertThat(cloned(own, 2).run("branch", "--show-current")).isEqualTo("develop");
    }

    @Test
    void oneCommitIsReadOverRest() {
        String sha = source.run("rev-parse", "main");

        repo.get("/commits/" + sha)
                .statusCode(200)
                .body("sha", equalTo(sha), "parents[0]", equalTo(source.run("rev-parse", "main~")));
    }

    private static Git cloned(Repo from, int protocol, String... options) {
        return Git.cloneOf(
                from.url(),
                Node.ADMIN_TOKEN,
                Stream.concat(Stream.of("--config=protocol.version=" + protocol), Stream.of(options))
                        .toArray(String[]::new));
    }

    /** The pack that has such a file beside it, with one char for each byte. */
    private static String pack(Path repository, String ending) throws IOException {
        try (Stream<Path> files = Files.list(repository.resolve("objects/pack"))) {
            String beside = files.map(Path::toString)
                    .filter(file -> file.endsWith(ending))
                    .findFirst()
                    .orElseThrow();
            return Files.readString(Path.of(beside.replace(ending, ".pack")), ISO_8859_1);
        }
    }

    private static int length(Git clone) {
        return Integer.parseInt(clone.run("rev-list", "--count", "origin/main"));
    }
}
