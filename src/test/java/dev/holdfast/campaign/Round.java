package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A part of a campaign, with repositories, clients and webhooks of its own, which is checked when its faults are over. So neither the
 * repositories nor the history grow with the length of the campaign. The nodes and the stores carry on from round to round.
 */
final class Round implements AutoCloseable {
    private static final int FOLLOWERS = Integer.getInteger("followers", 3);
    private static final Duration FOLLOWERS_PAUSE = Duration.ofMillis(400);

    private final List<Recorder> recorders = new ArrayList<>();
    private final List<Subscriber> subscribers = new ArrayList<>();
    private final Rig rig;
    private final History history;
    private final Random seeds;
    private final int number;
    private final List<Client> writers;

    Round(Rig rig, History history, Random seeds, int number, int writerCount) {
        this.rig = rig;
        this.history = history;
        this.seeds = seeds;
        this.number = number;
        rig.createRepos(new Writes(recorder(Rig.CONVERGENCE)));
        subscribers.add(
                new Subscriber(rig, history, newRandom(), rig.repos().get(1).id(), "refs_changed"));
        subscribers.add(new Subscriber(
                rig,
                history,
                newRandom(),
                0,
                "repository_forked",
                "repository_renamed",
                "repository_deleted",
                "repository_undeleted"));
        this.writers = IntStream.range(0, writerCount)
                .mapToObj(i -> client(i, patience(i)))
                .toList();
    }

    /** Runs the faults while the clients work. */
    void run(Runnable faults) {
        writers.subList(0, 3).parallelStream().forEach(client -> Rig.patiently().until(client::furnish));
        underLoad(faults);
    }

    /** Lets the cluster repair itself, and records what it then has. */
    void settle() {
        long stopped = System.nanoTime();
        rig.awaitReplicas();
        rig.awaitPins();
        System.out.printf(
                "Round %d converged %.1f s after its clients stopped.%n", number, (System.nanoTime() - stopped) / 1e9);
        writers.forEach(Client::readEverything);
        subscribers.forEach(Subscriber::catchUp);
        rig.repos().forEach(this::readJournal);
    }

    /** Looks at what the history cannot show: each replica as stock Git gets it, and the files on the disks. */
    void inspect(Checker checker) {
        // The oldest fork has seen the most faults.
        Stream<Repo> forks = rig.repos().stream()
                .flatMap(parent -> ids(parent.path("/forks")).limit(1).map(id -> new Repo(parent.node(), id)));
        Stream.concat(rig.repos().stream(), forks).toList().parallelStream()
                .forEach(repo -> assertWholeOnEveryReplica(repo, checker));
        assertPurgesEnd();
        rig.repos().forEach(new Decay(rig, seeds, history)::inspect);
        rig.cluster.nodes().forEach(node -> rig.strangers.assertIntact(rig.root(node)));
    }

    /** Removes the webhooks, and purges all repositories, also those that the faults have left half made. */
    void clear() {
        subscribers.forEach(Subscriber::unsubscribe);
        Writes writes = new Writes(recorder(Rig.CONVERGENCE));
        allRepositories().forEach(writes::purge);
        assertPurgesEnd();
    }

    @Override
    public void close() {
        subscribers.forEach(Subscriber::close);
        recorders.forEach(Recorder::close);
    }

    private void underLoad(Runnable faults) {
        List<Runnable> steps = new ArrayList<>();
        writers.forEach(writer -> steps.add(writer::step));
        for (int i = 0; i < FOLLOWERS; i++) {
            Client follower = client(i % writers.size(), Duration.ofSeconds(1));
            steps.add(() -> {
                follower.follow();
                Nemesis.hold(FOLLOWERS_PAUSE);
            });
        }
        AtomicBoolean running = new AtomicBoolean(true);
        ExecutorService threads = Executors.newFixedThreadPool(steps.size());
        List<Future<?>> work = steps.stream()
                .<Future<?>>map(step -> threads.submit(() -> {
                    while (running.get()) {
                        step.run();
                    }
                }))
                .toList();
        try {
            faults.run();
        } finally {
            running.set(false);
            threads.shutdown();
            // The checker needs every call that may have had an effect, also if a fault has failed.
            work.forEach(client -> Unchecked.run(client::get));
        }
    }

    /** The first user of each repository outwaits any fault. The others give up on requests that may yet take effect. */
    private static Duration patience(int index) {
        return Duration.ofMillis(index < 3 ? 15_000 : index < 6 ? 1000 : 3000);
    }

    /** The first repository has only the full grace, and the others none. */
    private Client client(int index, Duration patience) {
        return new Client(
                "client-" + number + Character.toString('a' + index),
                recorder(patience),
                rig.repos().get(index % 3).id(),
                index % 3 == 0 ? Duration.ofDays(14).toSeconds() : 0);
    }

    private Recorder recorder(Duration patience) {
        Recorder recorder = new Recorder(rig.cluster.nodes(), patience, newRandom(), history);
        recorders.add(recorder);
        return recorder;
    }

    private Random newRandom() {
        return new Random(seeds.nextLong());
    }

    /** Stock Git tells what each commit on the journal's first-parent line has changed. */
    private void readJournal(Repo repo) {
        Git git = Git.init(repo.node().token(), "--bare");
        Rig.patiently().untilAsserted(() -> git.run("fetch", "--quiet", repo.url(), "refs/heads/" + Writes.JOURNAL));
        String log = git.run(
                "log", "--first-parent", "--raw", "--no-abbrev", "--no-renames", "--format=>%H %s", "FETCH_HEAD");
        for (String entry : log.substring(1).split(">", -1)) {
            List<String> lines = entry.lines().filter(line -> !line.isEmpty()).toList();
            String[] shaAndMessage = lines.get(0).split(" ", 2);
            String blobs = lines.stream()
                    .skip(1)
                    .map(change -> change.split(" ", -1)[3])
                    .collect(Collectors.joining(" "));
            history.add(Call.note(Kind.JOURNAL_ENTRY, repo.id(), shaAndMessage[1], blobs, shaAndMessage[0], ""));
        }
    }

    /** After one more pruning, stock Git fetches every ref and every kept commit from each node, and checks their history. */
    private void assertWholeOnEveryReplica(Repo repo, Checker checker) {
        rig.prune(repo, 0);
        rig.verify(repo);
        byte[] kept = checker.keptForGood(repo.id()).stream()
                .map(sha -> sha + ":refs/kept/" + sha + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
        for (Node node : rig.cluster.nodes()) {
            Git git = Git.init(node.token(), "--bare");
            Rig.patiently()
                    .untilAsserted(() -> git.pipe(
                            kept,
                            "-c",
                            "fetch.fsckObjects=true",
                            "fetch",
                            "--quiet",
                            "--stdin",
                            repo.via(node).url(),
                            "refs/*:refs/all/*"));
        }
    }

    /** Each purge that was acknowledged gets done by itself, and then no disk has the repository. */
    private void assertPurgesEnd() {
        Set<Long> purged = history.calls().stream()
                .filter(call -> call.is(Kind.PURGE, Result.OK))
                .map(Call::repository)
                .collect(Collectors.toSet());
        Rig.patiently()
                .untilAsserted(() -> assertThat(allRepositories().filter(purged::contains))
                        .as("purges that do not end")
                        .isEmpty());
        assertThat(purged).as("purged repositories").allMatch(id -> rig.copiesOf(id) == 0, "are on no disk");
    }

    private Stream<Long> allRepositories() {
        return Stream.concat(ids("/repositories"), ids("/repositories?deleted=true"));
    }

    private Stream<Long> ids(String list) {
        return rig.list(list).stream().map(repository -> repository.get("id").asLong());
    }
}
