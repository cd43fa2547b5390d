package dev.holdfast.feature.history.archive;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.feature.history.Draft;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ExtractableResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An archive holds what {@code git archive} gives, and is refused before its first byte if it would be unsafe or too large. */
class TreeArchiveIT {
    private static final List<String> PREFIXES = List.of("", "app-1.0/", "caf\u00c3\u00a9/v 1/", "old-");

    private final Node node = Node.shared();
    private final Git git = Git.init(node.token(), "--bare");

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void entriesModesTimesAndContentsAreGits(TangledHistory history) throws Exception {
        Random random = history.random();
        for (int round = 0; round < 6; round++) {
            String commit =
                    history.commits().get(random.nextInt(history.commits().size()));
            String[] paths = history.git()
                    .octets("ls-tree", "-rtz", "--name-only", commit)
                    .split("\0", -1);
            String path = round % 2 == 0 ? "" : paths[random.nextInt(paths.length)];
            assertAsInGit(history.repo(), history.git(), commit, path, PREFIXES.get(random.nextInt(PREFIXES.size())));
        }
    }

    @Test
    void attributesLeaveOutAndConvertFilesAsInGit() throws Exception {
        Repo repo = Repo.create(node);
        Draft draft = new Draft()
                .file(".gitattributes", """
                        # export-ignore
                        [attr]private export-ignore -text
                        *.tmp export-ignore
                        keep.tmp -export-ignore
                        /top private
                        build/ export-ignore
                        docs/**/draft? export-ignore
                        **/deep/x export-ignore
                        emptied/** export-ignore
                        "with space" export-ignore
                        "caf\\351" export-ignore
                        [!a-c][[:digit:]]\\* export-ignore\r
                        !negated export-ignore
                        valued export-ignore=yes
                        *a*a*a*a*a*a*a*a*a*a*b export-ignore
                        *.bat text eol=crlf
                        auto* text=auto eol=crlf
                        raw.bat binary
                        id ident
                        version export-subst
                        """)
                .file(
                        "sub/.gitattributes",
                        "*.tmp !export-ignore\n/only export-ignore\n[attr]local export-ignore\nx local\n")
                .file("mixed.bat", "a\nb\r\nc\rd\n")
                .file("auto-mixed", "a\nb\r\n")
                .file("auto-binary", "a\n\0\n")
                .file("auto-controls", "a\n\1\n")
                .file("id", "$Id$ $Id: old $ $Id: of another system $ $Id:\n$ $Id:$Id$ $Idea$")
                .file(
                        "version",
                        "$Format:%H %h %T %t %P%n%an <%ae> %cn %ce %at %ct %ad %aD %ci %cs %s %B 100%%$ $Format:$ $Format:%H")
                .entry("120000", "link.bat", "a\nb".getBytes(UTF_8))
                .submodule("lib/build", "1".repeat(40));
        List.of(
                        "a.tmp",
                        "keep.tmp",
                        "top",
                        "sub/top",
                        "sub/b.tmp",
                        "sub/only",
                        "sub/in/only",
                        "sub/x",
                        "build/a",
                        "sub/build",
                        "docs/draft1",
                        "docs/a/b/draft2",
                        "docs/draft",
                        "deep/x",
                        "sub/deep/x",
                        "deep/y",
                        "emptied/a",
                        "emptied/b/c",
                        "with space",
                        "caf\\351",
                        "d1*",
                        "a1*",
                        "d1x",
                        "!negated",
                        "valued",
                        "a".repeat(24),
                        "run.bat",
                        "raw.bat",
                        "auto-text")
                .forEach(path -> draft.file(path, "one $Id$\n$Format:%H$\n"));
        String commit = draft.push(git, repo);

        assertAsInGit(repo, git, commit, "", "");
        assertAsInGit(repo, git, commit, "sub/in", "p/");
    }

    @Test
    void aKeywordThatDependsOnTheRefsIsLeftWhole() throws IOException {
        Repo repo = Repo.create(node);
        String commit = new Draft()
                .file(".gitattributes", "v export-subst")
                .file("v", "$Format:%H%d$ $Format:%H$")
                .push(git, repo);

        ZipInputStream zip =
                new ZipInputStream(new ByteArrayInputStream(download(repo, "format=zip&path=v&rev=" + commit)));
        assertThat(zip.getNextEntry().getName()).isEqualTo("v");
        assertThat(zip).hasContent("$Format:%H%d$ " + commit);
    }

    @Test
    void longNamesLargeFilesAndFarDatesAreKept() throws Exception {
        Repo repo = Repo.create(node);
        String draft = new Draft()
                .file(("\\351".repeat(200) + "/").repeat(4) + "file", "deep")
                .file("back\\\\slash", "an ordinary name on Unix")
                .file("large", "0123456789abcdef".repeat(5 << 16))
                .entry("120000", "link", "../\u00e9".repeat(100).getBytes(ISO_8859_1))
                .push(git, repo);
        String commit = commit(ObjectId.fromString(git.run("rev-parse", draft + "^{tree}")), 1L << 34);
        git.run("push", "--quiet", repo.url(), commit + ":refs/heads/far");

        assertAsInGit(repo, git, commit, "", "");
    }

    @Test
    void aPinnedCommitsArchiveHasItsHeadersAndAlwaysTheSameBytes() throws IOException {
        Repo repo = Repo.withDefaultBranch(node, "main");
        Git work = Git.init(node.token());
        String commit = work.commit("first");
        work.run("push", "--quiet", repo.url(), "main");
        ExtractableResponse<?> first = repo.get("/archive")
                .contentType("application/gzip")
                .header("Holdfast-Commit", commit)
                .header("Content-Disposition", "attachment; filename=\"" + commit + ".tar.gz\"")
                .extract();
        node.api()
                .request()
                .header("If-None-Match", first.header("ETag"))
                .get(repo.path("/archive"))
                .then()
                .statusCode(304);
        node.api()
                .request()
                .head(repo.path("/archive?format=zip&prefix=app-1.0/"))
                .then()
                .statusCode(200)
                .contentType("application/zip")
                .header("Content-Disposition", "attachment; filename=\"app-1.0.zip\"");
        byte[] tar = new GZIPInputStream(new ByteArrayInputStream(first.asByteArray())).readNBytes(1024);
        assertThat(git.pipe(tar, "get-tar-commit-id")).isEqualTo(commit);

        repo.pin("release", commit).statusCode(200);
        git.commits("main", 1);
        git.run("push", "--quiet", "--force", repo.url(), "main");
        repo.prune(0);

        assertThat(download(repo, "rev=" + commit)).isEqualTo(first.asByteArray());
    }

    @Test
    @Tag("slow")
    void aNodeInAnotherTimeZoneAndLocaleGivesTheSameBytes() {
        Draft draft = new Draft()
                .file(".gitattributes", "v export-subst")
                .file("v", "$Format:%aD %ai$")
                .file("I/\u00e9", "text");
        Repo repo = Repo.create(node);
        String commit = draft.push(git, repo);
        try (Node abroad = Node.on(Stores.fresh())
                .env("TZ", "Pacific/Chatham")
                .jvm("-Duser.language=ar", "-Duser.country=EG")
                .start()) {
            Repo copy = Repo.create(abroad);
            git.as(abroad.token()).run("push", "--quiet", copy.url(), commit + ":refs/heads/main");

            for (String query : List.of("format=zip&rev=" + commit, "format=tar.gz&rev=" + commit)) {
                assertThat(download(copy, query)).isEqualTo(download(repo, query));
            }
        }
    }

    @Test
    void badInputNamesItsField() {
        Repo repo = TangledHistory.shared(0).repo();
        List.of(
                        "/a/",
                        "../",
                        "a/../",
                        "a/..",
                        "./",
                        "a//",
                        "a\\b/",
                        "C:/",
                        ".git/",
                        "a/.GIT./",
                        "a\nb",
                        "a".repeat(1025))
                .forEach(prefix -> invalid(repo.get("/archive?prefix={}", prefix), "prefix"));
        invalid(repo.get("/archive?format=rar"), "format");
        problem(repo.get("/archive?path=absent"), 404, "not_found");
        node.api().request().head(repo.path("/archive?path=absent")).then().statusCode(404);
    }

    @Test
    void anAdoptedTreeThatWouldUnpackOutsideItsPrefixIsRefused() {
        ObjectId blob = git.writeObject("blob", "/tmp".getBytes(UTF_8));
        ObjectId inner = tree(entry("100644", "file", blob));
        List<String> unsafe = new ArrayList<>(List.of(
                entry("120000", "a", blob) + entry("100644", "a.b", blob) + entry("40000", "a", inner),
                entry("120000", "a", blob) + entry("100644", "a\\b", blob),
                entry("120000", "A", blob) + entry("40000", "a", inner),
                entry("40000", "d", tree(entry("120000", "x", blob))) + entry("100644", "d\\x\\evil", blob),
                entry("40000", "sub", tree(entry("40000", "..", inner)))));
        List.of("..", ".", ".git", ".GiT ", "git~1", ".g\u00e2\u0080\u008cit", "/etc", "a/b", "..\\up", "\\root", "C:")
                .forEach(name -> unsafe.add(entry("40000", name, inner)));
        List<String> commits = unsafe.stream()
                .map(entries -> commit(tree(entries + entry("40000", "safe", inner)), 1))
                .toList();
        String plain = commit(tree(entry("40000", "it", inner)), 1);
        Repo repo = adopt(Stream.concat(commits.stream(), Stream.of(plain)).toList());

        for (String commit : commits) {
            problem(repo.get("/archive?rev={}", commit), 409, "invalid_state");
        }
        repo.get("/archive?rev={}&path=safe", commits.get(0)).statusCode(200);
        problem(repo.get("/archive?rev={}&path=sub/../file", commits.get(4)), 409, "invalid_state");
        problem(repo.get("/archive?rev={}&prefix=.g", plain), 409, "invalid_state");
    }

    @Test
    void aTreeThatRepeatsALargeFileIsRefusedBeforeItsFirstByte() {
        ObjectId large = git.writeObject("blob", new byte[1 << 20]);
        Repo repo = push(repeated("40000", repeated("100644", large, 100), 100));

        problem(repo.get("/archive"), 413, "too_large").body("detail", containsString("4 GB"));
    }

    @Test
    @Tag("slow")
    void billionsOfEntriesAreRefusedAndOver65535FitInAZipFile() throws IOException {
        ObjectId files = repeated("40000", repeated("100644", git.writeObject("blob", new byte[0]), 300), 300);
        Repo repo = push(repeated("40000", repeated("40000", files, 300), 300));

        problem(repo.get("/archive"), 413, "too_large").body("detail", containsString("1,000,000 entries"));
        byte[] archive = download(repo, "format=zip&path=000/000");
        try (ZipFile zip = new ZipFile(
                Files.write(git.directory().resolve("a.zip"), archive).toFile())) {
            assertThat(zip.size()).isEqualTo(2 + 300 + 300 * 300);
        }
        assertThat(Unpacked.zip(archive, true)).hasSize(2 + 300 + 300 * 300 + 1);
    }

    private static void assertAsInGit(Repo repo, Git git, String commit, String path, String prefix) throws Exception {
        String query = "rev=%s&path=%s&prefix=%s"
                .formatted(commit, new TreePath(path).encoded(), new TreePath(prefix).encoded());
        long date = Long.parseLong(
                git.run("cat-file", "commit", commit).replaceAll("(?s).*\ncommitter [^>]*> (\\S+).*", "$1"));
        if (date < 0) {
            // Git cannot archive a commit from before 1970.
            repo.get("/archive?" + query).statusCode(200);
            return;
        }
        assertThat(Unpacked.tarGz(download(repo, query)))
                .as(query)
                .isEqualTo(Unpacked.tarGz(archive(git, "tar.gz", commit, path, prefix)));
        assertThat(Unpacked.zip(download(repo, query + "&format=zip"), date < 1L << 31))
                .as(query)
                .isEqualTo(Unpacked.zip(archive(git, "zip", commit, path, prefix), date < 1L << 31));
    }

    private static byte[] archive(Git git, String format, String commit, String path, String prefix) {
        List<String> command = new ArrayList<>(
                List.of("--literal-pathspecs", "archive", "--format=" + format, "--prefix=" + prefix, commit));
        if (!path.isEmpty()) {
            command.add(path);
        }
        return git.octets(command.toArray(String[]::new)).getBytes(ISO_8859_1);
    }

    private static byte[] download(Repo repo, String query) {
        return repo.get("/archive?" + query).statusCode(200).extract().asByteArray();
    }

    private Repo push(ObjectId tree) {
        Repo repo = Repo.create(node);
        git.run("push", "--quiet", repo.url(), commit(tree, 1) + ":refs/heads/main");
        return repo;
    }

    /** A push of these commits would be refused. */
    private Repo adopt(List<String> commits) {
        String branches = commits.stream()
                .map(sha -> "create refs/heads/b" + sha + " " + sha + "\n")
                .collect(Collectors.joining());
        git.pipe(branches.getBytes(UTF_8), "update-ref", "--stdin");
        String name = UUID.randomUUID() + ".git";
        git.run(
                "clone",
                "--quiet",
                "--bare",
                "--template=",
                "--no-hardlinks",
                ".",
                node.dataDir().resolve("repositories").resolve(name).toString());
        Map<String, String> request = Map.of("node", node.name(), "replica_path", name, "relative_path", name);
        return new Repo(
                node,
                node.api()
                        .post("/repositories/adopt", request)
                        .statusCode(201)
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    private String commit(ObjectId tree, long date) {
        String person = "Test <test@example.invalid> " + date + " +0000\n";
        return git.writeObject(
                        "commit",
                        ("tree " + tree.name() + "\nauthor " + person + "committer " + person + "\nTest\n")
                                .getBytes(UTF_8))
                .name();
    }

    private ObjectId repeated(String mode, ObjectId id, int count) {
        return tree(IntStream.range(0, count)
                .mapToObj(i -> entry(mode, "%03d".formatted(i), id))
                .collect(Collectors.joining()));
    }

    private ObjectId tree(String entries) {
        return git.writeObject("tree", entries.getBytes(ISO_8859_1));
    }

    private static String entry(String mode, String name, ObjectId id) {
        return mode + " " + name + "\0" + new String(HexFormat.of().parseHex(id.name()), ISO_8859_1);
    }
}
