package dev.holdfast.feature.history.commits;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasEntry;
import static org.hamcrest.Matchers.nullValue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A commit's fields are what Git shows, and its signature can be checked. */
class CommitFieldsIT {
    private static final String DATE = " 1600000000 +0100\n";
    private static final String COMMITTER = "committer C <c@example.invalid>" + DATE;
    private static final String PEOPLE = "author Zo\u00eb <z@example.invalid>" + DATE + COMMITTER;

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void generatedCommitsShowAsInGit(TangledHistory history) {
        assertShownAsInGit(history.git(), history.repo());
    }

    @Test
    void oddEncodingsAndMalformedCommitsShowAsInGit() {
        Git git = Git.init(Node.shared().token(), "--bare");
        Repo repo = push(
                git,
                PEOPLE + "\nNot UTF-8: d\u00e9j\u00e0\n",
                PEOPLE + "encoding latin-1\n\nAlso valid UTF-8: \u00c3\u00a9\n",
                PEOPLE + "extra header\nencoding windows-1252\n\n\u0080 5\n",
                PEOPLE + "encoding no such thing\n\nd\u00c3\u00a9j\u00e0\n",
                PEOPLE + "encoding US-ASCII\n\nWrongly named: \u00c3\u00a9\n",
                PEOPLE + "\n\n\nBlank lines first\r\nencoding KOI8-R\n\n",
                PEOPLE + "\nBefore\0after\n",
                PEOPLE,
                PEOPLE + "author Second <s@example.invalid>" + DATE + "\nTwo authors",
                "author No address" + DATE + COMMITTER + "\nm\n",
                "author Open <a" + DATE + COMMITTER + "\nm\n",
                "author <>" + DATE + COMMITTER + "\nm\n",
                "author  Spaces \t <a> <b>" + DATE + COMMITTER + "\nm\n",
                "author Tight<a>1600000000-0330\n" + COMMITTER + "\nm\n",
                "author No date <a>\n" + COMMITTER + "\nm\n",
                "author No zone <a> 1600000000\n" + COMMITTER + "\nm\n",
                "author Negative <a> -5 +0000\n" + COMMITTER + "\nm\n",
                "author Wide zone <a> 1600000000 +051800\n" + COMMITTER + "\nm\n");

        assertShownAsInGit(git, repo, git.run("rev-parse", "main~10"));
        repo.get("/commits/{}", git.run("rev-parse", "main~4"))
                .body("author.date", equalTo("2020-09-13T08:56:40-03:30"));
    }

    @Test
    void aSignedCommitThatIsNotUtf8ChecksOut(@TempDir Path files) throws Exception {
        Git git = Git.init(Node.shared().token(), "--bare");
        String key = files.resolve("key").toString();
        Path message =
                Files.write(files.resolve("message"), "d\u00e9j\u00e0\n\ngpgsig in the text\n".getBytes(ISO_8859_1));
        assertThat(sshKeygen(message, "-q", "-t", "ed25519", "-N", "", "-f", key))
                .isZero();
        git.run("config", "gpg.format", "ssh");
        git.run("config", "i18n.commitEncoding", "ISO-8859-1");
        String sha = git.run("commit-tree", "-S" + key, "-F", message.toString(), git.run("mktree"));
        Repo repo = Repo.withDefaultBranch(Node.shared(), "main");
        git.run("push", "--quiet", repo.url(), sha + ":refs/heads/main");

        JsonNode commit = LogPages.read(repo, "").commits().get(0);

        Path signature = Files.writeString(
                files.resolve("signature"), commit.get("signature").asText());
        Path payload = Files.write(
                files.resolve("payload"), commit.get("signed_payload").binaryValue());
        Path signers = Files.writeString(files.resolve("signers"), "test " + Files.readString(Path.of(key + ".pub")));
        String[] verify = {
            "-Y", "verify", "-n", "git", "-I", "test", "-f", signers.toString(), "-s", signature.toString()
        };
        assertThat(sshKeygen(payload, verify)).isZero();
        assertThat(sshKeygen(message, verify)).isNotZero();
        assertThat(commit.get("message").asText()).startsWith("d\u00e9j\u00e0\n");
    }

    @Test
    void thePayloadHasNoSignatureOfAnyKindAndIsBounded() {
        Git git = Git.init(Node.shared().token(), "--bare");
        String mergeTag = "mergetag object\n gpgsig stays\n";
        Repo repo = push(
                git,
                PEOPLE + "gpgsig one\n \n two\ngpgsig-sha256 other\n more\n" + mergeTag + "\nm\n",
                PEOPLE + "gpgsig one\n\n" + "m".repeat(256 << 10),
                PEOPLE + "\ngpgsig unsigned\n");
        String payload = "tree " + git.run("mktree") + "\n" + PEOPLE + mergeTag + "\nm\n";

        repo.get("/commits/" + git.run("rev-parse", "main~2"))
                .body("signature", equalTo("one\n\ntwo\n"))
                .body("signed_payload", equalTo(Base64.getEncoder().encodeToString(payload.getBytes(ISO_8859_1))))
                .body("truncated", equalTo(false));
        repo.get("/commits/" + git.run("rev-parse", "main~1"))
                .body("signature", equalTo("one\n"))
                .body("signed_payload", nullValue())
                .body("truncated", equalTo(true));
        repo.get("/commits/main").body("$", hasEntry("signature", null)).body("$", hasEntry("signed_payload", null));
    }

    /** For a commit that ends with its headers, Git 2.39 sometimes prints stray bytes as the message. Such a commit has none. */
    private static void assertShownAsInGit(Git git, Repo repo, String... endingWithHeaders) {
        String log = git.octets("log", "-z", "--format=%H|%T|%P|%an|%ae|%at|%cn|%ce|%B", "main");
        List<String> expected = Stream.of(new String(log.getBytes(ISO_8859_1), UTF_8).split("\0"))
                // A date that Git cannot read is shown as the epoch.
                .map(commit -> commit.replaceFirst("^((?:[^|]*\\|){5})\\|", "$10|"))
                .map(commit -> Stream.of(endingWithHeaders).anyMatch(commit::startsWith)
                        ? commit.replaceFirst("(?s)^((?:[^|]*\\|){8}).*", "$1")
                        : commit)
                .toList();

        assertThat(LogPages.read(repo, "").commits().stream()
                        .map(CommitFieldsIT::format)
                        .toList())
                .containsExactlyElementsOf(expected);
    }

    private static String format(JsonNode commit) {
        List<String> parents = new ArrayList<>();
        commit.get("parents").forEach(parent -> parents.add(parent.asText()));
        return String.join(
                "|",
                commit.get("sha").asText(),
                commit.get("tree").asText(),
                String.join(" ", parents),
                commit.at("/author/name").asText(),
                commit.at("/author/email").asText(),
                Long.toString(
                        OffsetDateTime.parse(commit.at("/author/date").asText()).toEpochSecond()),
                commit.at("/committer/name").asText(),
                commit.at("/committer/email").asText(),
                commit.get("message").asText());
    }

    /** Makes {@code main} a line of commits. Each is given from its author on, with one character for each byte. */
    private static Repo push(Git git, String... commits) {
        String tree = "tree " + git.writeObject("tree", new byte[0]).name() + "\n";
        String tip = null;
        for (String commit : commits) {
            String text = tree + (tip == null ? "" : "parent " + tip + "\n") + commit;
            tip = git.writeObject("commit", text.getBytes(ISO_8859_1)).name();
        }
        Repo repo = Repo.withDefaultBranch(Node.shared(), "main");
        git.run("update-ref", "refs/heads/main", tip);
        git.run("push", "--quiet", repo.url(), "main");
        return repo;
    }

    private static int sshKeygen(Path input, String... arguments) throws IOException, InterruptedException {
        return new ProcessBuilder(Stream.concat(Stream.of("ssh-keygen"), Stream.of(arguments))
                        .toList())
                .redirectInput(input.toFile())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }
}
