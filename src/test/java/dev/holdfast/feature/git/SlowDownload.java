package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** A download whose answer has begun, and which is taken at the test's pace. Its small buffer stands in for a slow link. */
public final class SlowDownload implements AutoCloseable {
    private static final int STEPS_PER_SECOND = 8;

    private final Socket socket = new Socket();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();

    private SlowDownload(Repo repo, String line, String headers, String body) {
        Unchecked.run(() -> {
            socket.setReceiveBufferSize(8 << 10);
            socket.setSoTimeout(60_000);
            socket.connect(new InetSocketAddress(
                    InetAddress.getLoopbackAddress(), repo.node().port()));
            // HTTP/1.0 has no chunks, and ends the answer by closing.
            socket.getOutputStream()
                    .write((line + " HTTP/1.0\r\nHost: 127.0.0.1\r\nAuthorization: Bearer "
                                    + repo.node().token() + "\r\n" + headers + "\r\n" + body)
                            .getBytes(ISO_8859_1));
            assertThat(head(socket.getInputStream())).startsWith("HTTP/1.0 200");
        });
    }

    public static SlowDownload backup(Repo repo) {
        return new SlowDownload(repo, "GET /api/v1" + repo.path("/backup"), "", "");
    }

    public static SlowDownload file(Repo repo, String commit, String path) {
        return new SlowDownload(repo, "GET /api/v1" + repo.path("/commits/" + commit + "/files/" + path), "", "");
    }

    /** Its answer is a {@code NAK} line, and then the pack. */
    public static SlowDownload clone(Repo repo, String sha) {
        String body = GitExchange.line("want " + sha) + "0000" + GitExchange.line("done");
        return new SlowDownload(
                repo,
                "POST /git/-/" + repo.id() + ".git/git-upload-pack",
                "Content-Type: application/x-git-upload-pack-request\r\nContent-Length: " + body.length() + "\r\n",
                body);
    }

    /** Reads so many bytes a second, for so long. */
    public void read(int rate, Duration time) {
        for (long step = 0; step < time.toSeconds() * STEPS_PER_SECOND; step++) {
            received.writeBytes(Unchecked.get(() -> socket.getInputStream().readNBytes(rate / STEPS_PER_SECOND)));
            LockSupport.parkNanos(Duration.ofSeconds(1).toNanos() / STEPS_PER_SECOND);
        }
    }

    /** Takes the rest at once, and gives the whole body. */
    public byte[] finish() {
        received.writeBytes(Unchecked.get(() -> socket.getInputStream().readAllBytes()));
        return received.toByteArray();
    }

    /** Takes the rest of a clone, and has Git check that it is all of this commit's history. */
    public void finishClone(String sha) {
        byte[] answer = finish();
        Git git = Git.init("");
        git.pipe(
                Arrays.copyOfRange(answer, GitExchange.line("NAK").length(), answer.length),
                "index-pack",
                "--stdin",
                "--strict");
        git.run("rev-list", "--objects", "--quiet", sha);
    }

    @Override
    public void close() {
        Unchecked.run(socket::close);
    }

    private static String head(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) new DataInputStream(in).readUnsignedByte());
        }
        return head.toString();
    }
}
