package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import java.io.ByteArrayOutputStream;
import java.util.UUID;

/** A commit's whole tree, made with {@code git fast-import}, which takes any name. Paths are written as Git quotes them, such as {@code caf\351}. */
public final class Draft {
    private final ByteArrayOutputStream commands = new ByteArrayOutputStream();

    public Draft file(String path, String content) {
        return entry("100644", path, content.getBytes(UTF_8));
    }

    public Draft entry(String mode, String path, byte[] content) {
        write("M " + mode + " inline \"" + path + "\"\ndata " + content.length + "\n");
        commands.writeBytes(content);
        return write("\n");
    }

    public Draft submodule(String path, String commit) {
        return write("M 160000 " + commit + " \"" + path + "\"\n");
    }

    /** Commits it on a branch of its own, pushes that, and gives the SHA. */
    public String push(Git git, Repo repo) {
        String branch = "refs/heads/" + UUID.randomUUID();
        String commit = "commit " + branch + "\ncommitter Test <test@example.invalid> now\ndata 6\nDraft\n";
        git.pipe(
                (commit + commands.toString(ISO_8859_1)).getBytes(ISO_8859_1),
                "fast-import",
                "--quiet",
                "--date-format=now");
        git.run("push", "--quiet", repo.url(), branch);
        return git.run("rev-parse", branch);
    }

    private Draft write(String command) {
        commands.writeBytes(command.getBytes(UTF_8));
        return this;
    }
}
