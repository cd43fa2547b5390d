package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.Constants;

/** Damages one replica without telling its node, and records how long the damage lasted and what is left of it. */
final class Decay {
    private static final long FULL_GRACE = Duration.ofDays(14).toSeconds();
    private static final int BLOBS_IN_A_PACK = 20;

    /** Within the compressed text of even the shortest blob. */
    private static final int PAST_THE_HEADERS = 8;

    private final Rig rig;
    private final Random random;
    private final History history;

    /** Damage that was done. {@code remains} tells whether any is left that a file's checksum would not show. */
    private record Inflicted(ReplicaFile kind, String description, BooleanSupplier remains) {}

    private interface Infliction {
        Inflicted on(Path replica, Path stranger) throws IOException;
    }

    Decay(Rig rig, Random random, History history) {
        this.rig = rig;
        this.random = random;
        this.history = history;
    }

    /** Damages one file of any kind, in any way. */
    Runnable damageAnyFile(Node node, boolean stopped) {
        return begin(node, stopped, this::inflict);
    }

    /** Flips bits of blobs only. Nothing parses a blob, so only a check of its bytes keeps a fetch or a copy from passing them on. */
    Runnable damageBlobs(Node node, boolean stopped) {
        return begin(node, stopped, (replica, stranger) -> flipInBlobs(replica));
    }

    /** Gives the fault's ending, which starts a stopped node and returns only when the copy has healed. */
    private Runnable begin(Node node, boolean stopped, Infliction infliction) {
        rig.awaitReplicas();
        int index = random.nextInt(rig.repos().size());
        Repo repo = rig.repos().get(index);
        Path stranger = rig.directory(
                node, rig.repos().get((index + 1) % rig.repos().size()).id());
        if (stopped) {
            node.stop();
        }
        long start = System.nanoTime();
        // Clients and housekeeping replace files all the time, so the one that is drawn may be gone.
        Inflicted inflicted = await().pollInSameThread()
                .ignoreException(NoSuchFileException.class)
                .until(() -> infliction.on(rig.directory(node, repo.id()), stranger), done -> true);
        return () -> {
            try {
                if (stopped) {
                    node.start();
                }
                // Clients get the time to meet the damage before verification does.
                Nemesis.hold(Duration.ofMillis(700));
                heal(repo, node, inflicted);
            } finally {
                record(Call.Kind.DAMAGE, repo, node, inflicted.description(), start);
            }
        };
    }

    /** Records each replica whose files are not whole. Call it after a verification, when the clients have stopped. */
    void inspect(Repo repo) {
        for (Node node : rig.cluster.nodes()) {
            awaitNoFlaws(repo, node, () -> FileFlaws.of(rig.directory(node, repo.id())));
        }
    }

    private Inflicted inflict(Path replica, Path stranger) throws IOException {
        ReplicaFile kind = any(Stream.of(ReplicaFile.values())
                .filter(present -> !present.in(replica).isEmpty())
                .toList());
        SilentDamage.Way way = any(List.of(SilentDamage.Way.values()));
        SilentDamage damage = SilentDamage.inflict(kind, way, replica, stranger, random);
        // A reftable has bytes that mean nothing, and its damage shows in the answers.
        return new Inflicted(kind, damage.toString(), () -> kind != ReplicaFile.REFTABLE && damage.remains());
    }

    private Inflicted flipInBlobs(Path replica) throws IOException {
        int flipped = 0;
        for (Path index : ReplicaFile.INDEX.in(replica)) {
            Path pack = ReplicaFile.beside(index, "pack");
            try (InputStream entries = Files.newInputStream(index)) {
                byte[] bytes = Files.readAllBytes(pack);
                List<Integer> blobs = new ArrayList<>();
                PackIndex.read(entries).forEach(entry -> blobs.add((int) entry.getOffset()));
                blobs.removeIf(offset -> (bytes[offset] >> 4 & 7) != Constants.OBJ_BLOB);
                Collections.shuffle(blobs, random);
                for (int offset : blobs.subList(0, Math.min(BLOBS_IN_A_PACK, blobs.size()))) {
                    SilentDamage.flipBit(pack, offset + PAST_THE_HEADERS, random.nextInt(8));
                    flipped++;
                }
            } catch (NoSuchFileException replacedMeanwhile) {
                // The other packs will do.
            }
        }
        return new Inflicted(ReplicaFile.PACK, flipped + " blobs had a bit flipped", () -> false);
    }

    /** Only housekeeping reads the unreachable list. */
    private void heal(Repo repo, Node node, Inflicted inflicted) {
        awaitNoFlaws(repo, node, () -> {
            rig.verify(repo);
            if (inflicted.kind() == ReplicaFile.UNREACHABLE_LIST) {
                rig.prune(repo, FULL_GRACE);
            }
            rig.awaitReplicas();
            List<String> flaws = new ArrayList<>(FileFlaws.of(rig.directory(node, repo.id())));
            if (inflicted.remains().getAsBoolean()) {
                flaws.add(inflicted.description());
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
