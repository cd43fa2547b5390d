package dev.holdfast.harness;

import java.nio.file.Path;
import java.util.List;

/** The tests start dozens of JVMs, and much of each start is loading classes. One node leaves its own for the others to map. */
final class ClassArchive {
    static final String DUMP = "-XX:ArchiveClassesAtExit=";

    private static List<String> options;

    private ClassArchive() {}

    /** None on a JDK that has no archive of its own to build on. */
    static synchronized List<String> options() {
        if (options == null) {
            options = System.getProperty("java.vm.info").contains("sharing") ? dump() : List.of();
        }
        return options;
    }

    private static List<String> dump() {
        Path archive = Leftovers.directory("classes").resolve("node.jsa");
        try (Node node =
                Node.on(Stores.fresh()).jvm(DUMP + archive, "-Xlog:disable").start()) {
            Repo repo = Repo.create(node);
            repo.pin("warm-up", repo.pushCommits("main", 1).get(0)).statusCode(200);
            node.stop();
        }
        return List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:disable");
    }
}
