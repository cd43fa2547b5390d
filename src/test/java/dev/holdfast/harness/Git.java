package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.util.FileUtils;

/** Stock {@code git} in a temporary directory, blind to this machine's configuration, with a token as its password. */
public final class Git {
    private static final Duration DEADLINE = Duration.ofMinutes(4);
    private static final Map<String, String> CONFIG = Map.of(
            "user.name", "Test",
            "user.email", "test@example.invalid",
            "init.defaultBranch", "main",
            "gc.auto", "0",
            "maintenance.auto", "false",
            "core.fsync", "none",
            "credential.helper", "!f() { echo username=git; echo \"password=$TOKEN\"; }; f");

    private final Path directory;
    private final String token;

    /** How a command ended. */
    public record Result(int status, String out, String err) {
        public boolean succeeded() {
            return status == 0;
        }
    }

    private Git(Path directory, String token) {
        this.directory = directory;
        this.token = token;
    }

    /** An empty directory that is no repository yet. */
    public static Git empty(String token) {
        return new Git(Leftovers.directory("git"), token);
    }

    /** A new repository on the branch {@code main}. */
    public static Git init(String token, String... options) {
        Git git = empty(token);
        git.run(concat(List.of("init", "--quiet", "--template="), List.of(options)));
        return git;
    }

    public static Git cloneOf(String url, String token, String... options) {
        Git git = empty(token);
        git.run(concat(List.of("clone", "--quiet", "--template=", url, "."), List.of(options)));
        return git;
    }

    /** The same directory with another token. */
    public Git as(String otherToken) {
        return new Git(directory, otherToken);
    }

    public Path directory() {
        return directory;
    }

    /** Makes a commit that no other call makes, and gives its SHA. */
    public String commit(String message) {
        return commit(message, "file.txt", message + " " + UUID.randomUUID() + "\n");
    }

    public String commit(String message, String file, String content) {
        return commit(message, file, content.getBytes(UTF_8));
    }

    public String commit(String message, String file, byte[] content) {
        Unchecked.run(() -> {
            Files.createDirectories(directory.resolve(file).getParent());
            Files.write(directory.resolve(file), content);
        });
        run("add", "--all");
        run("commit", "--quiet", "--allow-empty", "--message", message);
        return run("rev-parse", "HEAD");
    }

    /** Makes a line of new commits on a new branch with one process, and gives their SHAs, oldest first. */
    public List<String> commits(String branch, int count) {
        String commit = "commit refs/heads/%s\ncommitter Test <test@example.invalid> now\ndata <<END\n%s\nEND\n\n";
        String stream = Stream.generate(() -> commit.formatted(branch, UUID.randomUUID()))
                .limit(count)
                .collect(Collectors.joining());
        pipe(stream.getBytes(UTF_8), "fast-import", "--quiet", "--date-format=now");
        return run("rev-list", "--reverse", "refs/heads/" + branch).lines().toList();
    }

    /** Runs a command that must succeed, and gives its output without the last line end. */
    public String run(String... arguments) {
        return pipe(new byte[0], arguments);
    }

    /** As {@link #run}, with standard input. */
    public String pipe(byte[] input, String... arguments) {
        Result result = Unchecked.get(() -> execute(input, arguments));
        if (!result.succeeded()) {
            throw new AssertionError(
                    "git " + String.join(" ", arguments) + " exited with " + result.status + ":\n" + result.err);
        }
        return result.out.stripTrailing();
    }

    /** Writes a loose object into a bare repository. Git's own commands refuse much of what tests need, such as odd dates. */
    public ObjectId writeObject(String type, byte[] content) {
        byte[] header = (type + " " + content.length + "\0").getBytes(UTF_8);
        var digest = Constants.newMessageDigest();
        digest.update(header);
        ObjectId id = ObjectId.fromRaw(digest.digest(content));
        Path file = directory.resolve(
                "objects/" + id.name().substring(0, 2) + "/" + id.name().substring(2));
        if (!Files.exists(file)) {
            Unchecked.run(() -> {
                Files.createDirectories(file.getParent());
                try (OutputStream out = new DeflaterOutputStream(Files.newOutputStream(file))) {
                    out.write(header);
                    out.write(content);
                }
            });
        }
        return id;
    }

    /**
     * As {@link #run}, for names and output that need not be UTF-8. The arguments and the whole output have one character for each byte.
     * A command that only found nothing, as {@code grep} or {@code merge-base} may, gives no output.
     */
    public String octets(String... arguments) {
        byte[] input = (String.join("\0", arguments) + "\0").getBytes(ISO_8859_1);
        Result result = Unchecked.get(() -> execute(List.of("xargs", "-0", "git"), input, ISO_8859_1));
        if (!result.succeeded() && !result.err.isEmpty()) {
            throw new AssertionError("git " + String.join(" ", arguments) + " failed:\n" + result.err);
        }
        return result.out;
    }

    /** Runs a command that may fail. */
    public Result attempt(String... arguments) {
        return Unchecked.get(() -> execute(new byte[0], arguments));
    }

    private Result execute(byte[] input, String... arguments) throws IOException, InterruptedException {
        return execute(List.of(concat(List.of("git"), List.of(arguments))), input, UTF_8);
    }

    private Result execute(List<String> command, byte[] input, Charset output)
            throws IOException, InterruptedException {
        Path streams = Leftovers.directory("streams");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(Files.write(streams.resolve("in"), input).toFile())
                .redirectOutput(streams.resolve("out").toFile())
                .redirectError(streams.resolve("err").toFile());
        isolate(builder.environment());
        Process git = builder.start();
        Leftovers.watch(git.toHandle());
        try {
            if (!git.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS)) {
                throw new AssertionError(String.join(" ", command) + " hangs");
            }
            return new Result(
                    git.exitValue(), read(streams.resolve("out"), output), read(streams.resolve("err"), UTF_8));
        } finally {
            // Looking for descendants reads all of /proc, and a process that has ended has none.
            if (git.isAlive()) {
                git.descendants().forEach(ProcessHandle::destroyForcibly);
            }
            git.destroyForcibly();
            FileUtils.delete(streams.toFile(), FileUtils.RECURSIVE);
        }
    }

    private void isolate(Map<String, String> env) {
        env.keySet().retainAll(Set.of("PATH"));
        env.putAll(Map.of(
                "LC_ALL", "C.UTF-8",
                "GIT_CONFIG_NOSYSTEM", "1",
                "GIT_CONFIG_GLOBAL", "/dev/null",
                "GIT_TERMINAL_PROMPT", "0",
                "GIT_CONFIG_COUNT", Integer.toString(CONFIG.size()),
                "TOKEN", token));
        int index = 0;
        for (Map.Entry<String, String> setting : CONFIG.entrySet()) {
            env.put("GIT_CONFIG_KEY_" + index, setting.getKey());
            env.put("GIT_CONFIG_VALUE_" + index++, setting.getValue());
        }
    }

    private static String read(Path file, Charset charset) throws IOException {
        return new String(Files.readAllBytes(file), charset);
    }

    private static String[] concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toArray(String[]::new);
    }
}
