package dev.holdfast.disk.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.lib.Config;
import org.jspecify.annotations.Nullable;

/** A bare repository that Holdfast did not create, and that has passed the checks for adoption. */
public record BareRepository(Path directory, boolean reftable) {
    private static final String POOLS = "@pools";
    private static final Set<String> HARMLESS_EXTENSIONS =
            Set.of("objectformat", "refstorage", "worktreeconfig", "noop");
    /** The files and directories that Holdfast reads or writes. They must not be, or contain, links or special files. */
    private static final Set<String> USED_FILES =
            Set.of("HEAD", "config", "packed-refs", "refs", "reftable", "objects");

    /** Whether a directory looks like a repository, or like the remains of one. */
    public static boolean resembles(Path directory) {
        Stream<Path> signs = Stream.of("HEAD", "config").map(directory::resolve);
        return Files.exists(directory.resolve(Stamp.FILE))
                || (Files.isDirectory(directory.resolve("objects")) && signs.anyMatch(Files::isRegularFile));
    }

    /** Validates a path below the repositories directory. A trailing slash, as a shell's completion adds it, is dropped. */
    public static String parsePath(@Nullable String text) {
        String path = Input.line("replica_path", text, 1024).replaceFirst("(?<=.)/$", "");
        List<String> segments = List.of(path.split("/", -1));
        if (segments.stream().anyMatch(Set.of("", ".", "..")::contains)
                || segments.get(0).equals(Disk.OWN)) {
            throw refused(
                    "must lie below the repositories directory, be relative to it, and have no empty, . or .. segment");
        }
        if (segments.contains(POOLS)) {
            throw refused("is an object pool. Adopt the repositories that borrow from it: they share what they need");
        }
        return path;
    }

    /** Blocks. Returns the directory at the path. Refuses one that is absent, lies behind a link, or lies in another repository. */
    public static Path locate(Disk disk, String replicaPath) {
        disk.requirePresent();
        Path directory = disk.root();
        for (String segment : replicaPath.split("/", -1)) {
            if (!directory.equals(disk.root()) && resembles(directory)) {
                throw refused("is nested in the repository " + disk.root().relativize(directory));
            }
            try {
                directory = directory.resolve(segment);
            } catch (InvalidPathException e) {
                throw refused("cannot be a file name on this node, whose locale is not UTF-8");
            }
            if (Files.isSymbolicLink(directory)) {
                throw refused("passes through the symbolic link " + disk.root().relativize(directory)
                        + ", which may lead outside the storage");
            }
            if (!Files.isDirectory(directory)) {
                throw refused("is not a directory on this node");
            }
        }
        return directory;
    }

    static BareRepository examine(Path directory) throws IOException {
        requireSelfContained(directory);
        Config config = config(directory);
        if (!Files.isRegularFile(directory.resolve("HEAD"))
                || !Files.isDirectory(directory.resolve("objects"))
                || !Files.isDirectory(directory.resolve("refs"))
                || Files.exists(directory.resolve("commondir"))
                || !config.getBoolean("core", "bare", true)) {
            throw refused("is not a bare repository. Make one with git clone --mirror");
        }
        if (!extension(config, "objectformat", "sha1").equals("sha1")) {
            throw refused("is a SHA-256 repository, and only SHA-1 is supported");
        }
        if (directory.resolve("shallow").toFile().length() > 0) {
            throw refused("is a shallow repository. Complete it with git fetch --unshallow");
        }
        if (isPartial(directory, config)) {
            throw refused("is a partial clone. Clone it again without a filter");
        }
        for (String name : config.getNames("extensions")) {
            if (!HARMLESS_EXTENSIONS.contains(name.toLowerCase(Locale.ROOT))) {
                throw refused("needs extensions." + name + ", which is not supported");
            }
        }
        if (!Files.isWritable(directory)) {
            throw refused("cannot be written by the user that Holdfast runs as");
        }
        return new BareRepository(
                directory, extension(config, "refstorage", "files").equals("reftable"));
    }

    static Problem refused(String complaint) {
        return Input.invalid("replica_path", complaint);
    }

    private static void requireSelfContained(Path root) throws IOException {
        Path aside = root.resolve(SetAsideDirectory.DIRECTORY);
        Files.walkFileTree(root, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                boolean own = directory.equals(root) || directory.equals(root.resolve(".git"));
                if (!own && resembles(directory) && !directory.startsWith(aside)) {
                    throw refused(
                            "holds another repository, " + root.relativize(directory) + ". Move that one out first");
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                Path relative = root.relativize(file);
                String top = relative.getName(0).toString();
                boolean used = USED_FILES.contains(top) || top.startsWith("holdfast-");
                if (!attributes.isRegularFile() && used && !file.startsWith(aside)) {
                    throw refused(
                            "has a link or a special file at " + relative + ". Put what it stands for in its place");
                }
                return FileVisitResult.CONTINUE;
            }
        });
    }

    private static boolean isPartial(Path directory, Config config) throws IOException {
        return !extension(config, "partialclone", "").isEmpty()
                || config.getSubsections("remote").stream()
                        .anyMatch(remote -> config.getBoolean("remote", remote, "promisor", false))
                || DurableFiles.list(directory.resolve("objects/pack")).stream()
                        .anyMatch(file -> file.toString().endsWith(".promisor"));
    }

    private static String extension(Config config, String name, String otherwise) {
        return Objects.requireNonNullElse(config.getString("extensions", null, name), otherwise)
                .toLowerCase(Locale.ROOT);
    }

    private static Config config(Path directory) throws IOException {
        Config config = new Config();
        Path file = directory.resolve("config");
        try {
            config.fromText(
                    Files.isRegularFile(file) ? new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "") : "");
            config.getBoolean("core", "bare", true);
        } catch (ConfigInvalidException | IllegalArgumentException e) {
            throw refused("has a config file that cannot be read");
        }
        return config;
    }
}
