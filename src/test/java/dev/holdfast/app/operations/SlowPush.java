package dev.holdfast.app.operations;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;

/** A push of one new commit that stops halfway through its pack until it is told to finish. */
public final class SlowPush {
    private final HttpURLConnection connection;
    private final byte[] pack;
    final String sha;

    public SlowPush(Repo repo, String branch) throws IOException {
        Git git = Git.init(repo.node().token());
        sha = git.commit("slow");
        String name = git.pipe((sha + "\n").getBytes(UTF_8), "pack-objects", "--quiet", "--revs", "slow");
        pack = Files.readAllBytes(git.directory().resolve("slow-" + name + ".pack"));
        connection = (HttpURLConnection)
                URI.create(repo.url() + "/git-receive-pack").toURL().openConnection();
        connection.setRequestProperty("Authorization", "Bearer " + repo.node().token());
        connection.setRequestProperty("Content-Type", "application/x-git-receive-pack-request");
        connection.setChunkedStreamingMode(0);
        connection.setReadTimeout(60_000);
        connection.setDoOutput(true);
        String command = "0".repeat(40) + " " + sha + " refs/heads/" + branch + "\0report-status";
        OutputStream out = connection.getOutputStream();
        out.write("%04x%s0000".formatted(command.length() + 4, command).getBytes(UTF_8));
        out.write(pack, 0, pack.length / 2);
        out.flush();
    }

    /** Sends the rest, and gives the server's report. */
    public String finish() throws IOException {
        try (OutputStream out = connection.getOutputStream()) {
            out.write(pack, pack.length / 2, pack.length - pack.length / 2);
        }
        try (InputStream report = connection.getInputStream()) {
            return new String(report.readAllBytes(), UTF_8);
        }
    }
}
