package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.damage.seeded.DamageCase.Copies;
import dev.holdfast.damage.seeded.DamageCase.Operation;
import dev.holdfast.damage.seeded.KnownHistory.Revision;
import dev.holdfast.damage.seeded.Scoreboard.Ending;
import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.PackIndex;

/**
 * The run of one case: fill a repository, damage it, make the first operation and then the others, and see how it ends.
 *
 * <ul>
 *   <li>No answer is ever wrong. An operation may be {@link Declined}.
 *   <li>With three copies, a request that fails works at the next try, not counting those told to come back later.
 *   <li>With one copy, every request works in the end, unless a pack is damaged.
 *   <li>In the end all is served again: see {@link Aftermath}.
 * </ul>
 */
final class Trial {
    /** Damage to these is mended in place. */
    private static final Set<ReplicaFile> DERIVED =
            Set.of(ReplicaFile.INDEX, ReplicaFile.BITMAP, ReplicaFile.COMMIT_GRAPH, ReplicaFile.REFTABLE);

    final DamageCase dealt;
    private final Testbed testbed;
    private final Node victim;
    private final KnownHistory history;
    private final Random random;

    /** What has happened, in order and without repeats. */
    private final Set<String> diary = new LinkedHashSet<>();

    /** The objects of the damaged packs, if those were their only copy. */
    private final Set<String> atRisk = new HashSet<>();

    private KnownRepository repository;
    private SilentDamage damage;
    private boolean failedOnDamage;
    private boolean pruneAsked;

    Trial(DamageCase dealt, Testbed testbed, Node victim, List<KnownHistory> histories) {
        this.dealt = dealt;
        this.testbed = testbed;
        this.victim = victim;
        this.random = new Random(dealt.seed());
        this.history = any(histories);
    }

    /** A node prefers its own replica, so with three copies only the victim's clients would meet the damage. */
    void prepare() {
        Node entrance = dealt.replicated() ? victim : any(testbed.nodes);
        repository = testbed.create(victim, entrance, dealt.initialFactor(), history);
        repository.fill();
        if (random.nextBoolean()) {
            diary.add("read and cloned beforehand");
            repository.answers.read(Operation.DIFF, any(history.landmarks));
            repository.answers.cloneOf(repository.refs);
        }
        repository.client.close();
    }

    void damage() {
        Path replica = repository.replicas.directory(victim);
        Path stranger = testbed.stranger.replicas.directory(victim);
        Map<Path, List<String>> packs = dealt.mayLoseObjects() ? objectsByPack(replica) : Map.of();
        damage = Unchecked.get(() -> SilentDamage.inflict(dealt.kind(), dealt.way(), replica, stranger, random));
        damage.files().forEach(file -> atRisk.addAll(packs.getOrDefault(file, List.of())));
        diary.add("on " + victim.name() + ", " + damage);
    }

    Ending run() {
        try (RepositoryClient client = repository.client) {
            perform(dealt.first(), history.landmarks);
            if (DERIVED.contains(dealt.kind()) && !dealt.first().changesFactor()) {
                JsonNode replicas = repository.replicas.list();
                BrokenRule.unless(
                        Set.of("sound").containsAll(replicas.findValuesAsText("state")),
                        "A file that can be written again took its replica out: " + replicas);
            }
            for (Operation next : theRest()) {
                perform(next, List.of(any(history.landmarks)));
            }
            Aftermath aftermath = new Aftermath(repository, dealt.kind(), victim, damage, diary::add);
            Ending ending = dealt.mayLoseObjects() ? aftermath.recover(atRisk) : aftermath.heal(failedOnDamage);
            aftermath.checkEverythingIsServed(any(testbed.stranger.history.landmarks));
            client.call("DELETE", "", null);
            return ending;
        }
    }

    /** What a person needs to follow up a failure. */
    String story() {
        List<String> lines = new ArrayList<>(diary);
        if (repository != null) {
            lines.add(0, "repository " + repository.client.id + ", through " + repository.client.node.name());
            lines.add("files on " + victim.name() + " now: " + repository.replicas.files(victim));
            lines.addAll(testbed.logOf(repository.client.id));
        }
        return lines.stream().map(line -> "\n    " + line).collect(Collectors.joining());
    }

    /** Changing the factor costs as much as all else together, so only some cases do that a second time. */
    private List<Operation> theRest() {
        List<Operation> rest = Stream.of(Operation.values())
                .filter(operation -> operation != dealt.first() && !operation.changesFactor())
                .collect(Collectors.toCollection(ArrayList::new));
        if (dealt.copies() != Copies.SINGLE_NODE && random.nextInt(8) == 0) {
            rest.add(dealt.replicated() ? Operation.LOWER_FACTOR : Operation.ADD_REPLICA);
        }
        return DamageCase.shuffled(rest, random);
    }

    private void perform(Operation operation, List<Revision> landmarks) {
        diary.add(operation.name());
        KnownAnswers answers = repository.answers;
        switch (operation) {
            case READ_COMMIT, READ_TREE, READ_FILE, DIFF -> {
                for (Revision revision : DamageCase.shuffled(landmarks, random)) {
                    attempt(() -> answers.read(operation, revision));
                }
                Revision foreign = any(testbed.stranger.history.landmarks);
                attempt(() -> answers.nothing(foreign));
                if (operation == Operation.READ_COMMIT) {
                    readUnreachable();
                }
            }
            case CLONE -> {
                attempt(() -> answers.cloneOf(repository.refs));
                attempt(() -> answers.fetch(List.of(history.pinned.sha())));
            }
            case PIN -> {
                Revision chosen = any(history.landmarks);
                Revision revision = random.nextInt(3) == 0 && mustExist(history.abandoned) ? history.abandoned : chosen;
                attempt(() -> repository.pin(revision.sha()));
            }
            case PUSH -> attempt(() -> repository.push(history.last));
            case PRUNE -> prune();
            case BACK_UP -> attempt(repository::backUpAndRestore);
            case ADD_REPLICA -> addReplica();
            case LOWER_FACTOR -> lowerFactor();
        }
    }

    private void attempt(Runnable request) {
        AtomicBoolean failedBefore = new AtomicBoolean();
        Eventually.succeeds("a request to work", () -> {
            try {
                request.run();
            } catch (Declined declined) {
                diary.add("declined: " + declined.getMessage().strip().replaceAll("\\b\\p{XDigit}{40}\\b", "<sha>"));
                failedOnDamage |= !declined.retryable;
                BrokenRule.unless(
                        !dealt.replicated() || declined.retryable || !failedBefore.getAndSet(true),
                        "The next try failed too: " + declined.getMessage());
                if (!dealt.mayLoseObjects()) {
                    throw declined;
                }
            }
        });
    }

    private void readUnreachable() {
        for (Revision revision : List.of(history.abandoned, history.stray)) {
            attempt(
                    mustExist(revision)
                            ? () -> repository.answers.read(Operation.READ_COMMIT, revision)
                            : () -> repository.answers.commitOrNothing(revision));
        }
    }

    /** An unreachable commit is in its grace period until a prune is asked for. Salvage may drop it if it is damaged. */
    private boolean mustExist(Revision unreachable) {
        return repository.pins.contains(unreachable.sha())
                || (!pruneAsked && Collections.disjoint(history.objects.reach(List.of(unreachable.sha())), atRisk));
    }

    /** A damaged list of ages must not end a grace period early, which only a run with the full period can show. */
    private void prune() {
        if (dealt.kind() == ReplicaFile.UNREACHABLE_LIST && dealt.first() != Operation.PRUNE) {
            housekeep(KnownRepository.FULL_GRACE);
            readUnreachable();
        }
        pruneAsked = true;
        housekeep(0);
    }

    /** Housekeeping needs every replica, so its next try comes when they have healed. */
    private void housekeep(long graceSeconds) {
        AtomicBoolean tried = new AtomicBoolean();
        attempt(() -> {
            if (tried.getAndSet(true)) {
                repository.replicas.awaitSound();
            }
            repository.housekeep(graceSeconds, !dealt.mayLoseObjects());
        });
    }

    private void addReplica() {
        List<Node> before = repository.replicas.holders();
        if (changeFactor(dealt.replicated() ? 3 : 2)) {
            repository.replicas.holders().stream()
                    .filter(node -> !before.contains(node))
                    .forEach(added -> Eventually.clear(
                            "the new replica to be whole", () -> FileFlaws.of(repository.replicas.directory(added))));
        }
        if (!dealt.replicated()) {
            changeFactor(1);
        }
    }

    /** A factor of one cannot be lowered, so it is raised and lowered again while the copy is being made. */
    private void lowerFactor() {
        if (!dealt.replicated()) {
            repository.replicas.setFactor(2);
            changeFactor(1);
            return;
        }
        changeFactor(1);
        Eventually.succeeds(
                "the last copy to be whole", () -> repository.answers.fetch(repository.roots(repository.pins)));
        changeFactor(3);
    }

    /** False if the replicas cannot follow, because objects are lost. */
    private boolean changeFactor(int factor) {
        repository.replicas.setFactor(factor);
        Eventually.clear("the factor " + factor, () -> {
            List<String> unsound = repository.replicas.unsound();
            return !unsound.isEmpty()
                            && dealt.mayLoseObjects()
                            && !repository.losses().isEmpty()
                    ? List.of()
                    : unsound;
        });
        diary.add("factor " + factor + " on "
                + repository.replicas.holders().stream().map(Node::name).toList());
        return repository.replicas.unsound().isEmpty();
    }

    private static Map<Path, List<String>> objectsByPack(Path replica) {
        Map<Path, List<String>> packs = new HashMap<>();
        for (Path index : ReplicaFile.INDEX.in(replica)) {
            List<String> objects = new ArrayList<>();
            Unchecked.get(() -> PackIndex.open(index.toFile())).forEach(entry -> objects.add(entry.name()));
            packs.put(ReplicaFile.beside(index, "pack"), objects);
        }
        return packs;
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
