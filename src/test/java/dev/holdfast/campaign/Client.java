package dev.holdfast.campaign;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** One user of one repository: a seeded mix of calls on a branch of its own, and on one that all its users contend for. */
final class Client {
    private static final String SHARED = "refs/heads/shared";
    private static final int RECENT = 20;
    private static final int MAX_OWNERS = 40;
    private static final int MAX_SENDS = 4;

    private final List<String> commits = new ArrayList<>();
    private final List<String> owners = new ArrayList<>();
    private final Set<String> marked = new HashSet<>();
    private final Caller caller;
    private final Random random;
    private final long repository;
    private final long graceSeconds;
    private final String name;
    private final String branch;
    private final String mark;
    private Map<String, String> refs = new HashMap<>();
    private int serial;

    Client(String name, Caller caller, Random random, long repository, long graceSeconds) {
        this.name = name;
        this.caller = caller;
        this.random = random;
        this.repository = repository;
        this.graceSeconds = graceSeconds;
        this.branch = "refs/heads/" + name;
        this.mark = "refs/marks/" + name;
    }

    void step() {
        int dice = random.nextInt(100);
        if (dice < 12 || commits.isEmpty()) {
            push(branch);
        } else if (dice < 16) {
            push(SHARED);
        } else if (dice < 22) {
            markTip();
        } else if (dice < 42 && owners.size() < MAX_OWNERS) {
            pin(random.nextInt(4) == 0 ? pick(commits) : commits.get(commits.size() - 1));
        } else if (dice < 56 && !owners.isEmpty()) {
            caller.release(repository, owners.remove(random.nextInt(owners.size())));
        } else if (dice < 72) {
            caller.readCommit(repository, pick(commits));
        } else if (dice < 78) {
            commitOnce();
        } else if (dice < 98) {
            readRefs();
        } else if (dice < 99) {
            forkDeleteAndUndelete();
        } else if (random.nextBoolean()) {
            caller.housekeep(repository, graceSeconds);
        } else {
            renameDeleteAndRecreate();
        }
    }

    /** Only reads, as CI does: the branch of another user, and then its commit. */
    void follow() {
        caller.readRefs(repository, List.of(branch))
                .map(seen -> seen.get(branch))
                .ifPresent(tip -> caller.readCommit(repository, tip));
    }

    /** The refs, and the commits that it last pushed. */
    void readEverything() {
        IntStream.range(0, 6).forEach(i -> readRefs());
        commits.subList(Math.max(0, commits.size() - 10 * RECENT), commits.size())
                .forEach(sha -> caller.readCommit(repository, sha));
    }

    private void readRefs() {
        caller.readRefs(repository, List.of(branch, SHARED, mark)).ifPresent(seen -> refs = seen);
    }

    private void push(String ref) {
        caller.push(repository, value(ref), List.of(ref, ref + Caller.TWIN))
                .ifPresentOrElse(tip -> pushed(ref, tip), this::readRefs);
    }

    private void pushed(String ref, String tip) {
        refs.put(ref, tip);
        if (ref.equals(branch)) {
            commits.add(tip);
        }
    }

    /** The commit may have been let go of, and be on its way out. */
    private void markTip() {
        String sha = pick(commits);
        if (marked.add(sha)) {
            caller.transact(repository, mark, value(mark), sha);
            readRefs();
        }
    }

    /** Sends one commit until it is acknowledged, and sometimes once more, as a client does that has missed the answer. */
    private void commitOnce() {
        String key = name + "/" + serial++;
        boolean again = true;
        for (int sends = 0; again && sends < MAX_SENDS; sends++) {
            again = !caller.commit(repository, key, name, branch) || random.nextInt(4) == 0;
        }
    }

    private void pin(String sha) {
        String owner = name + "/" + serial++;
        owners.add(owner);
        caller.pin(repository, owner, sha);
    }

    private void renameDeleteAndRecreate() {
        String path = name + "/" + serial++;
        caller.create(path + "-first").ifPresent(first -> {
            long id = first.get("id").asLong();
            var unused = caller.push(id, Call.NO_REF, List.of(branch, branch + Caller.TWIN));
            if (caller.rename(first, path) && caller.delete(id)) {
                caller.create(path).map(second -> second.get("id").asLong()).ifPresent(second -> {
                    caller.readSuccessor(second);
                    caller.delete(second);
                });
            }
        });
    }

    /** The life of a fork. Most are purged in the end. The others, and those whose calls fail on the way, stay. */
    private void forkDeleteAndUndelete() {
        String path = name + "/" + serial++;
        Optional<String> secret = caller.push(repository, Call.NO_REF, List.of("refs/secrets/" + path));
        caller.fork(repository, path, branch).ifPresent(fork -> {
            secret.ifPresent(sha -> caller.readCommit(Call.Kind.READ_FOREIGN, fork, sha));
            List<String> own = List.of("refs/heads/forked/" + path);
            Optional<String> tip = caller.push(fork, Call.NO_REF, List.of(own.get(0), own.get(0) + Caller.TWIN));
            tip.ifPresent(sha -> caller.pin(fork, path, sha));
            if (!caller.delete(fork)) {
                return;
            }
            var unused = caller.readRefs(fork, own);
            if (caller.undelete(fork)) {
                unused = caller.readRefs(fork, own);
                caller.housekeep(fork, graceSeconds);
                tip.ifPresent(sha -> caller.readCommit(fork, sha));
            }
            if (random.nextInt(4) != 0 && caller.purge(fork)) {
                caller.undelete(fork);
            }
        });
    }

    private String value(String ref) {
        return refs.getOrDefault(ref, Call.NO_REF);
    }

    private String pick(List<String> items) {
        return items.get(items.size() - 1 - random.nextInt(Math.min(RECENT, items.size())));
    }
}
