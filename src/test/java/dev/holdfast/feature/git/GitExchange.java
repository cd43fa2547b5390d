package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** One POST of Git's protocol, written by hand: for what stock Git would not send, and for stopping halfway. */
public final class GitExchange implements AutoCloseable {
    public static final String ZERO = "0".repeat(40);

    private final HttpURLConnection connection;

    private GitExchange(Repo repo, String service, Map<String, String> headers) {
        connection = Unchecked.get(() -> (HttpURLConnection)
                URI.create(repo.url() + "/" + service).toURL().openConnection());
        connection.setDoOutput(true);
        connection.setChunkedStreamingMode(1 << 16);
        connection.setReadTimeout(120_000);
        connection.setRequestProperty("Authorization", "Bearer " + repo.node().token());
        connection.setRequestProperty("Content-Type", "application/x-" + service + "-request");
        headers.forEach(connection::setRequestProperty);
    }

    public static GitExchange of(Repo repo, String service, Map<String, String> headers) {
        return new GitExchange(repo, service, headers);
    }

    /** A push that creates one ref, up to where its pack begins. */
    public static GitExchange push(Repo repo, String ref, String sha) {
        return of(repo, "git-receive-pack", Map.of())
                .send(line(ZERO + " " + sha + " " + ref + "\0report-status") + "0000");
    }

    /** A clone whose pack has begun to arrive, and which takes no more of it until {@link #finishClone}. */
    public static GitExchange slowClone(Repo repo, String sha) {
        GitExchange clone = of(repo, "git-upload-pack", Map.of()).send(line("want " + sha) + "0000" + line("done"));
        assertThat(Unchecked.get(() -> clone.connection.getInputStream().readNBytes(8)))
                .asString(ISO_8859_1)
                .isEqualTo(line("NAK"));
        return clone;
    }

    public static String line(String text) {
        return "%04x%s\n".formatted(text.length() + 5, text);
    }

    /** The pack that {@code git pack-objects} makes of this input. */
    public static byte[] pack(Git git, String input, String... options) {
        String command = "!git pack-objects --quiet --stdout " + String.join(" ", options) + " >.git/sent.pack";
        git.pipe((input + "\n").getBytes(UTF_8), "-c", "alias.pack=" + command, "pack");
        return Unchecked.get(() -> Files.readAllBytes(git.directory().resolve(".git/sent.pack")));
    }

    /** Bytes that do not compress. */
    public static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** The packs of a replica, and whatever work in progress has left beside them. */
    public static List<String> files(Repo repo) {
        Path replica = repo.directory();
        return Stream.of("objects/pack", "holdfast-tmp", "holdfast-aside")
                .flatMap(below -> Stream.ofNullable(
                                replica.resolve(below).toFile().list())
                        .flatMap(Stream::of))
                .sorted()
                .toList();
    }

    /** One byte for each char. */
    public GitExchange send(String text) {
        return send(text.getBytes(ISO_8859_1));
    }

    public GitExchange send(byte[] bytes) {
        Unchecked.run(() -> {
            connection.getOutputStream().write(bytes);
            connection.getOutputStream().flush();
        });
        return this;
    }

    public int status() {
        return Unchecked.get(connection::getResponseCode);
    }

    /** Ends the request, and reads the answer with one char for each byte. */
    public String answer() {
        return new String(
                Unchecked.get(() ->
                        (status() < 400 ? connection.getInputStream() : connection.getErrorStream()).readAllBytes()),
                ISO_8859_1);
    }

    /** Takes the rest of a slow clone, and has Git check that it is all of this commit's history. */
    public void finishClone(String sha) {
        Git git = Git.init("");
        git.pipe(answer().getBytes(ISO_8859_1), "index-pack", "--stdin", "--strict");
        git.run("rev-list", "--objects", "--quiet", sha);
    }

    @Override
    public void close() {
        connection.disconnect();
    }
}
