package dev.holdfast.disk.receive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Sends the same pushes to Holdfast and to stock Git with {@code receive.fsckObjects}, and expects the same verdicts. {@code -Dpushes}
 * and {@code -Dseed} give a longer run, or another.
 */
@Tag("slow")
class FsckComparisonIT {
    private static final int PUSHES = Integer.getInteger("pushes", 100);
    private static final String FILE = "100644";

    private final Random random = new Random(Long.getLong("seed", 1));
    private final RiskyEntries risky = new RiskyEntries(random);
    private final Repo repo = Repo.create(Node.shared());
    private final Git stock = Git.init("", "--bare");

    /** The content is that of a file or link, or of the one file in a directory. */
    private record Entry(String mode, String name, String content) {}

    @Test
    void spellingsOfDotGit() {
        compare(() -> new Entry(risky.pick(FILE, "40000", "120000"), risky.dotGit(), "text"));
    }

    @Test
    void spellingsAndTypesOfGitmodules() {
        compare(() -> new Entry(
                anyMode(), risky.gitmodulesName(), "[submodule \"a\"]\nurl = " + risky.pick("-x", "-x", "../x")));
    }

    @Test
    void contentsOfGitmodules() {
        compare(() -> new Entry(FILE, ".gitmodules", risky.gitmodules()));
    }

    @Test
    void spellingsTypesAndContentsOfGitattributes() {
        compare(() -> new Entry(anyMode(), risky.gitattributesName(), risky.gitattributes()));
    }

    private void compare(Supplier<Entry> entries) {
        List<String> disagreements = new ArrayList<>();
        int accepted = 0;
        for (int i = 0; i < PUSHES; i++) {
            Entry entry = entries.get();
            byte[] body = push(entry, "push " + i);
            String ours = TreePush.send(body, repo);
            String theirs = TreePush.send(body, stock);
            if (ours.contains(TreePush.ACCEPTED) != theirs.contains(TreePush.ACCEPTED)) {
                disagreements.add(entry + ": Holdfast says " + ours + ", and Git " + theirs);
            }
            accepted += theirs.contains(TreePush.ACCEPTED) ? 1 : 0;
        }

        assertThat(disagreements).isEmpty();
        assertThat(accepted).as("both verdicts occur").isBetween(PUSHES / 10, PUSHES * 9 / 10);
    }

    /** Some entries lie in a subdirectory, and some have a file that both servers got before under a harmless name. */
    private byte[] push(Entry entry, String message) {
        TreePush push = new TreePush();
        String blob = random.nextInt(5) == 0 ? pushedEarlier(entry.content(), message) : push.blob(entry.content());
        String target = switch (entry.mode()) {
            case "40000" -> push.tree(FILE, "file", blob);
            case "160000" -> "1".repeat(40);
            default -> blob;
        };
        String tree = push.tree(entry.mode(), entry.name(), target);
        return push.of(random.nextBoolean() ? tree : push.tree("40000", "below", tree), message);
    }

    private String pushedEarlier(String content, String message) {
        TreePush push = new TreePush();
        byte[] body = push.of(push.tree(FILE, "harmless", push.blob(content)), "before " + message);
        assertThat(List.of(TreePush.send(body, repo), TreePush.send(body, stock)))
                .allMatch(report -> report.contains(TreePush.ACCEPTED));
        return TreePush.idOf(content);
    }

    private String anyMode() {
        return risky.pick(FILE, FILE, FILE, "100755", "120000", "40000", "160000");
    }
}
