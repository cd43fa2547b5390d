package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** Damages one file of one replica without telling its node, and records how long the damage lasted and what is left of it. */
final class Decay {
    private static final long FULL_GRACE = Duration.ofDays(14).toSeconds();

    private final Rig rig;
    private final Random random;
    private final Queue<Call> history;

    private record Inflicted(ReplicaFile kind, SilentDamage damage) {}

    Decay(Rig rig, Random random, Queue<Call> history) {
        this.rig = rig;
        this.random = random;
        this.history = history;
    }

    /** Gives the fault's ending, which starts a stopped node and returns only when the copy has healed. */
    Runnable begin(Node node, boolean stopped) {
        rig.awaitConverged(false);
        int index = random.nextInt(rig.repos.size());
        Repo repo = rig.repos.get(index);
        Path stranger = rig.directory(node, rig.repos.get((index + 1) % rig.repos.size()));
        if (stopped) {
            node.stop();
        }
        long start = System.nanoTime();
        // Clients and housekeeping replace files all the time, so the one that is drawn may be gone.
        Inflicted inflicted = await().pollInSameThread()
                .ignoreException(NoSuchFileException.class)
                .until(() -> inflict(rig.directory(node, repo), stranger), done -> true);
        return () -> {
            try {
                if (stopped) {
                    node.start();
                }
                // Clients get the time to meet the damage before verification does.
                Nemesis.hold(Duration.ofSeconds(1));
                heal(repo, node, inflicted);
            } finally {
                record(Call.Kind.DAMAGE, repo, node, inflicted.damage().toString(), start);
            }
        };
    }

    /** Records each replica whose files are not whole. Call it after a verification, when the clients have stopped. */
    void inspect(Repo repo) {
        for (Node node : rig.cluster.nodes()) {
            awaitNoFlaws(repo, node, () -> FileFlaws.of(rig.directory(node, repo)));
        }
    }

    private Inflicted inflict(Path replica, Path stranger) throws IOException {
        ReplicaFile kind = any(Stream.of(ReplicaFile.values())
                .filter(present -> !present.in(replica).isEmpty())
                .toList());
        SilentDamage.Way way = any(List.of(SilentDamage.Way.values()));
        return new Inflicted(kind, SilentDamage.inflict(kind, way, replica, stranger, random));
    }

    /** Only housekeeping reads the unreachable list. A reftable has bytes that mean nothing, and shows in the answers. */
    private void heal(Repo repo, Node node, Inflicted inflicted) {
        awaitNoFlaws(repo, node, () -> {
            rig.verify(repo);
            if (inflicted.kind() == ReplicaFile.UNREACHABLE_LIST) {
                repo.prune(FULL_GRACE);
            }
            rig.awaitConverged(false);
            List<String> flaws = new ArrayList<>(FileFlaws.of(rig.directory(node, repo)));
            if (inflicted.kind() != ReplicaFile.REFTABLE && inflicted.damage().remains()) {
                flaws.add(inflicted.damage().toString());
            }
            return flaws;
        });
    }

    /** A timeout ends the campaign, as no second copy may be damaged. */
    private void awaitNoFlaws(Repo repo, Node node, Supplier<List<String>> flaws) {
        long start = System.nanoTime();
        try {
            await().atMost(Rig.CONVERGENCE)
                    .untilAsserted(() -> assertThat(flaws.get()).isEmpty());
        } catch (ConditionTimeoutException left) {
            record(Call.Kind.DAMAGE_LEFT, repo, node, left.getMessage(), start);
            throw left;
        }
    }

    private void record(Call.Kind kind, Repo repo, Node node, String detail, long start) {
        history.add(new Call(kind, repo.id(), node.name(), "", "", Call.Result.OK, detail, start, System.nanoTime()));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
