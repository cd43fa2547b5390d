package dev.holdfast.harness;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.app.startup.Main;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.eclipse.jgit.util.FileUtils;

/**
 * The slow tier starts some two hundred nodes, and much of each start is loading classes and making lambdas. So once for each build, one
 * node does a little of everything, and leaves its classes in an archive that the others map.
 *
 * <p>The JVM archives lambdas only for its own class loader, and nothing from a signed jar. So these nodes have the package's jars on
 * their class path, without signatures, in place of Quarkus's class loader. {@link Node#shared()} starts as a user's node does.
 * Java 17 crashes if such a node also runs Flight Recorder.
 */
final class ClassArchive {
    /** Making it costs what some fifteen starts gain, so Maven asks for it only when every test runs. */
    static final boolean ENABLED = Boolean.getBoolean("holdfast.class-archive");

    private static final Path DIRECTORY = Path.of("target", "class-archive").toAbsolutePath();
    private static final Path ARCHIVE = DIRECTORY.resolve("node.jsa");
    private static final Path CLASS_PATH = DIRECTORY.resolve("class-path");

    /** The package's directories. The first has the classes that Quarkus has changed, which must hide their originals. */
    private static final List<String> JARS = List.of("quarkus", "app", "lib/boot", "lib/main");

    private static final String SIGNATURE = "META-INF/[^/]*\\.(SF|RSA|DSA|EC)";

    private ClassArchive() {}

    /** The arguments of {@code java} that start a node from the archive. */
    static synchronized List<String> arguments() {
        Unchecked.run(() -> {
            // Another of Maven's forks may be making it.
            try (FileChannel turn = FileChannel.open(Path.of(DIRECTORY + ".lock"), CREATE, WRITE)) {
                turn.lock();
                if (ARCHIVE.toFile().lastModified() <= Node.JAR.toFile().lastModified()) {
                    FileUtils.delete(DIRECTORY.toFile(), FileUtils.RECURSIVE | FileUtils.SKIP_MISSING);
                    Files.createDirectories(DIRECTORY);
                    writeClassPath();
                    dump(loadedClasses());
                }
            }
        });
        return onClassPath(
                "-XX:SharedArchiveFile=" + ARCHIVE,
                // The classes were verified when they were archived.
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-XX:-PrintWarnings");
    }

    private static List<String> onClassPath(String... options) {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of(
                "-Xlog:disable",
                "-Djava.util.logging.manager=org.jboss.logmanager.LogManager",
                "@" + CLASS_PATH,
                Main.class.getName()));
        return arguments;
    }

    private static void writeClassPath() throws IOException {
        List<String> jars = new ArrayList<>();
        for (String directory : JARS) {
            try (Stream<Path> files = Files.list(Node.JAR.toAbsolutePath().resolveSibling(directory))) {
                files.filter(file -> file.toString().endsWith(".jar"))
                        .sorted()
                        .forEach(jar ->
                                jars.add(Unchecked.get(() -> unsigned(jar)).toString()));
            }
        }
        Files.writeString(CLASS_PATH, "-cp \"" + String.join(File.pathSeparator, jars) + "\"\n");
    }

    private static Path unsigned(Path jar) throws IOException {
        List<String> signatures;
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            signatures = zip.stream()
                    .map(ZipEntry::getName)
                    .filter(name -> name.matches(SIGNATURE))
                    .toList();
        }
        if (signatures.isEmpty()) {
            return jar;
        }
        Path copy = Files.copy(jar, DIRECTORY.resolve(jar.getFileName()));
        try (FileSystem zip = FileSystems.newFileSystem(copy)) {
            for (String signature : signatures) {
                Files.delete(zip.getPath(signature));
            }
        }
        return copy;
    }

    /** The node has a peer, because most nodes of the tests are in a cluster. */
    private static Path loadedClasses() {
        Path list = DIRECTORY.resolve("classes");
        try (Cluster cluster = Cluster.start(
                0,
                node -> node.env("HOLDFAST_STOP_DELAY", "0s")
                        .env("HOLDFAST_STORAGE_TIMEOUT", "1m")
                        .env("HOLDFAST_REPLICATION_FACTOR", 2))) {
            Node node = cluster.add()
                    .startedBy(onClassPath("-XX:DumpLoadedClassList=" + list))
                    .launch();
            Node peer = cluster.add().asShipped().start();
            node.awaitStarted();
            await().untilAsserted(() ->
                    cluster.nodes().forEach(each -> each.api().get("/nodes").body("healthy", contains(true, true))));
            exercise(Repo.create(node), peer);
            peer.kill();
            node.stop();
        }
        return list;
    }

    /** From a list, because Java 17 can crash when it archives the lambdas of a running program. */
    private static void dump(Path classList) throws IOException, InterruptedException {
        Path draft = DIRECTORY.resolve("draft.jsa");
        Path log = DIRECTORY.resolve("log");
        Process java = new ProcessBuilder(
                        Node.JAVA,
                        "-Xshare:dump",
                        "-XX:+UseSerialGC",
                        "-XX:SharedClassListFile=" + classList,
                        "-XX:SharedArchiveFile=" + draft,
                        "@" + CLASS_PATH)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Leftovers.watch(java.toHandle());
        assertThat(java.waitFor())
                .as("the exit status of the dump, which wrote %s", log)
                .isZero();
        Files.move(draft, ARCHIVE);
    }

    private static void exercise(Repo repo, Node peer) {
        String sha = repo.pushCommits("main", 2).get(1);
        repo.via(peer).pushCommits("topic", 1);
        repo.pin("warm-up", sha);
        repo.canFetch(sha);
        repo.prune(0);
        repo.verify();
        Stream.of("", "/replicas", "/pins/" + sha, "/commits/" + sha, "/refs", "/absent")
                .forEach(repo::get);
        repo.patch(Map.of("keep_around_mode", "paused"));
        repo.node().metric("holdfast_replicas");
        repo.node().management().get("/q/health");
    }
}
