package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Housekeeping finds deltas itself, so what a repository costs does not depend on its clients' sending any. */
@Tag("slow")
class PackSizeIT {
    private static final int PUSHES = 100;
    private static final int LINES = 6_000;
    private static final double ALLOWED_RATIO = 1.3;

    private final Node node = Node.shared();
    private final Random random = new Random(1);

    @Test
    void diskUseAndCloneSizeAreCloseToThoseAfterGitGc() {
        Repo repo = Repo.create(node);
        Git plain = Git.init("", "--bare");
        // Git must unpack what it gets, because git gc seeks no deltas between the whole objects of one pack.
        plain.run("config", "receive.unpackLimit", "1000");
        String plainUrl = "file://" + plain.directory();
        Git work = Git.init(node.token());
        // The client has stored no delta and may not search for one, so it sends each version whole.
        for (String commit : oneLineChanges(work)) {
            work.run("-c", "pack.window=0", "push", "--quiet", repo.url(), commit + ":refs/heads/main");
        }
        work.run("-c", "pack.window=0", "push", "--quiet", plainUrl, "main");

        repo.prune(0);
        plain.run("gc", "--quiet");
        assertThat(PackDirectory.in(plain.directory()).bytes("")).isLessThan(1_000_000);

        assertClose(
                "disk use",
                PackDirectory.of(repo).bytes(""),
                PackDirectory.in(plain.directory()).bytes(""));
        assertClose("clone size", cloneBytes(repo.url()), cloneBytes(plainUrl));
    }

    /** Commits that each change one line of a file of about 220 kB, oldest first. */
    private List<String> oneLineChanges(Git work) {
        String[] lines = Stream.generate(this::line).limit(LINES).toArray(String[]::new);
        StringBuilder stream = new StringBuilder();
        for (int change = 0; change < PUSHES; change++) {
            lines[random.nextInt(LINES)] = line();
            stream.append("commit refs/heads/main\ncommitter Test <test@example.invalid> now\ndata 0\n")
                    .append("M 100644 inline file.txt\ndata <<END\n")
                    .append(String.join("", lines))
                    .append("END\n");
        }
        work.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet", "--date-format=now", "--depth=0");
        return work.run("rev-list", "--reverse", "main").lines().toList();
    }

    private String line() {
        return "%016x is %016x\n".formatted(random.nextLong(), random.nextLong());
    }

    private long cloneBytes(String url) {
        return PackDirectory.in(Git.cloneOf(url, node.token(), "--bare").directory())
                .bytes(".pack");
    }

    private static void assertClose(String what, long ours, long gits) {
        assertThat((double) ours / gits)
                .as("%s: %d bytes, and %d after git gc", what, ours, gits)
                .isLessThanOrEqualTo(ALLOWED_RATIO);
    }
}
