package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Writes.Pushed;
import dev.holdfast.harness.TinyPush;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One user of one repository: a seeded mix of calls on refs of its own, and on some that all its users contend for. Not thread-safe. */
final class Client {
    /** A rule protects it. */
    static final String TRUNK = "refs/protected/trunk";

    private static final String SHARED = "refs/heads/shared";
    private static final List<Action> MIX = Action.mix(System.getProperty("favour", ""));
    private static final List<String> MERGE_METHODS = List.of("merge", "squash", "rebase", "cherry_pick");
    private static final int RECENT = 20;
    private static final int MARKS = 6;
    private static final int MAX_OWNERS = 12;

    private final List<Pushed> commits = new ArrayList<>();
    private final List<String> owners = new ArrayList<>();
    private final Set<String> marked = new HashSet<>();
    private final Deque<Long> forks = new ArrayDeque<>();

    /** The values that it last wrote or saw. */
    private final Map<String, String> refs = new HashMap<>();

    private final Writes writes;
    private final Reads reads;
    private final Random random;
    private final long repository;
    private final long graceSeconds;
    private final String name;
    private final String branch;
    private final List<String> marks;
    private final List<String> watched;
    private Optional<String> lastCommit = Optional.empty();
    private int serial;

    /** No client's name may be the beginning of another's. */
    Client(String name, Recorder recorder, long repository, long graceSeconds) {
        this.name = name;
        this.writes = new Writes(recorder);
        this.reads = new Reads(recorder);
        this.random = recorder.random();
        this.repository = repository;
        this.graceSeconds = graceSeconds;
        this.branch = "refs/heads/" + name;
        this.marks = IntStream.range(0, MARKS)
                .mapToObj(i -> "refs/marks/" + name + "/" + i)
                .toList();
        this.watched =
                Stream.concat(Stream.of(branch, SHARED, TRUNK), marks.stream()).toList();
    }

    /** Gives an empty repository its journal, which becomes the default branch, and its protected trunk. Tells whether that is done, and may be called again if not. */
    boolean furnish() {
        lastCommit = lastCommit.or(() -> writes.commit(repository, name, name));
        return lastCommit.isPresent()
                && read(TRUNK)
                        .filter(tip -> !tip.equals(Call.NO_REF) || push(TRUNK).isPresent())
                        .isPresent()
                && writes.protect(repository, TRUNK);
    }

    void step() {
        switch (commits.isEmpty() ? Action.PUSH_OWN : any(MIX)) {
            case PUSH_OWN -> push(branch).ifPresent(commits::add);
            case PUSH_SHARED -> read(SHARED).ifPresent(tip -> push(SHARED));
            case MARK -> mark(any(marks), recent().sha());
            case PIN -> pin();
            case RELEASE -> release();
            case COMMIT -> lastCommit = writes.commit(repository, unique(), name);
            case MERGE -> merge();
            case ADVANCE_TRUNK -> read(TRUNK).ifPresent(this::advanceTrunk);
            case FORCE_TRUNK -> read(TRUNK).ifPresent(tip -> force(repository, tip));
            case READ_REF -> read(any(watched));
            case READ_COMMIT -> reads.commit(Kind.READ_COMMIT, repository, recent().sha());
            case READ_FILE -> reads.file(repository, recent());
            case CLONE_JOURNAL -> lastCommit.ifPresent(sha -> reads.fetch(Kind.READ_COMMIT, repository, sha));
            case HOUSEKEEP -> writes.housekeep(repository, graceSeconds);
            case LIFE_OF_A_FORK -> forkDeleteAndUndelete();
            case LIFE_OF_A_REPOSITORY -> protectRenameDeleteAndRecreate();
        }
    }

    /** Only reads, as CI does: the branch of the user with the same name, and then its commit. */
    void follow() {
        read(branch)
                .filter(tip -> !tip.equals(Call.NO_REF))
                .ifPresent(tip -> reads.commit(Kind.READ_COMMIT, repository, tip));
    }

    /** The refs, and the commits that it last pushed. */
    void readEverything() {
        watched.forEach(this::read);
        commits.subList(Math.max(0, commits.size() - RECENT), commits.size())
                .forEach(pushed -> reads.file(repository, pushed));
    }

    private Optional<String> read(String ref) {
        Optional<String> value = reads.ref(repository, ref);
        value.ifPresent(seen -> refs.put(ref, seen));
        return value;
    }

    private Optional<Pushed> push(String ref) {
        return push(ref, new TinyPush());
    }

    private Optional<Pushed> push(String ref, TinyPush push) {
        Optional<Pushed> pushed = writes.push(Kind.PUSH, repository, ref, value(ref), push);
        pushed.ifPresentOrElse(done -> refs.put(ref, done.sha()), () -> read(ref));
        return pushed;
    }

    /** The commit may have been let go of, and be on its way out. */
    private void mark(String ref, String sha) {
        if (!marked.add(ref + sha)) {
            return;
        }
        if (writes.transact(Kind.TRANSACT, repository, unique(), ref, value(ref), sha)) {
            refs.put(ref, sha);
        } else {
            read(ref);
        }
    }

    private void pin() {
        if (owners.size() < MAX_OWNERS) {
            String owner = unique();
            owners.add(owner);
            writes.pin(repository, owner, (random.nextInt(4) > 0 ? recent() : commits.get(commits.size() - 1)).sha());
        }
    }

    private void release() {
        if (!owners.isEmpty()) {
            writes.release(repository, owners.remove(random.nextInt(owners.size())));
        }
    }

    private void merge() {
        String key = unique();
        String topic = "topics/" + key;
        writes.beginTopic(repository, key, name + "-merged", topic).ifPresent(sha -> {
            writes.merge(repository, key, any(MERGE_METHODS), sha);
            writes.transact(Kind.DELETE_TOPIC, repository, unique(), "refs/heads/" + topic, sha, Call.NO_REF);
        });
    }

    /** By a push, or by a transaction that leaves it to the node to find where the trunk is. */
    private void advanceTrunk(String tip) {
        if (random.nextInt(3) == 0) {
            push(TRUNK, new TinyPush(tip));
        } else {
            push("refs/drafts/" + name, new TinyPush(tip))
                    .ifPresent(
                            draft -> writes.transact(Kind.FAST_FORWARD, repository, unique(), TRUNK, tip, draft.sha()));
        }
    }

    private void force(long id, String tip) {
        if (random.nextBoolean()) {
            writes.push(Kind.FORCE, id, TRUNK, tip, new TinyPush());
        } else {
            writes.transact(Kind.FORCE, id, unique(), TRUNK, tip, Call.NO_REF);
        }
    }

    /** The trunk is forced just before it gets its rule, and must not be just after, through whichever node. */
    private void protectRenameDeleteAndRecreate() {
        String path = unique();
        writes.create(path + "-first").ifPresent(first -> {
            long id = first.get("id").asLong();
            writes.push(id, TRUNK, Call.NO_REF)
                    .flatMap(created -> writes.push(id, TRUNK, created.sha()))
                    .filter(forced -> writes.protect(id, TRUNK))
                    .ifPresent(forced -> {
                        force(id, forced.sha());
                        reads.ref(id, TRUNK);
                    });
            if (writes.rename(first, path) && writes.delete(id)) {
                writes.create(path).map(second -> second.get("id").asLong()).ifPresent(second -> {
                    reads.successor(second);
                    writes.delete(second);
                });
            }
        });
    }

    /** A fork that has come back from its delete lives until the next one has. Those whose calls fail on the way stay. */
    private void forkDeleteAndUndelete() {
        String path = unique();
        Optional<Pushed> secret = push("refs/secrets/" + name);
        writes.fork(repository, path).ifPresent(fork -> {
            long id = fork.id();
            reads.inherited(repository, branch, fork);
            secret.ifPresent(pushed -> reads.commit(Kind.READ_FOREIGN, id, pushed.sha()));
            String own = "refs/heads/forked";
            Optional<Pushed> tip = writes.push(id, own, Call.NO_REF);
            tip.ifPresent(pushed -> writes.pin(id, path, pushed.sha()));
            if (!writes.delete(id)) {
                return;
            }
            reads.ref(id, own);
            if (writes.undelete(id, path)) {
                reads.ref(id, own);
                writes.housekeep(id, graceSeconds);
                tip.ifPresent(pushed -> reads.file(id, pushed));
                forks.add(id);
            }
        });
        if (forks.size() > 1) {
            long older = forks.remove();
            if (writes.purge(older)) {
                writes.undelete(older, unique());
            }
        }
    }

    private String unique() {
        return name + "/" + serial++;
    }

    private String value(String ref) {
        return refs.getOrDefault(ref, Call.NO_REF);
    }

    private Pushed recent() {
        return commits.get(commits.size() - 1 - random.nextInt(Math.min(RECENT, commits.size())));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
