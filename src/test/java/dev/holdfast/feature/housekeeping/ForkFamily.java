package dev.holdfast.feature.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.forks.Forks;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** A parent and its forks, with one clone from which all of them are pushed to. Files do not compress, so sizes are predictable. */
public final class ForkFamily {
    public final Repo parent;
    public final List<Repo> forks = new ArrayList<>();
    public final Git git;

    /** The tip of the parent's default branch. */
    public String upstream;

    /** Begins with a parent of about this size, in one pack that housekeeping has not seen. */
    public ForkFamily(Node node, int kibibytes) {
        parent = Repo.withDefaultBranch(node, "main");
        git = Git.init(node.token());
        upstream = commitOn(git.commit("first"), kibibytes);
        upstream = commitOn(upstream, 1);
        push(parent, upstream, "main");
    }

    public List<Repo> fork(int count) {
        Stream.generate(() -> Forks.of(parent)).limit(count).forEach(forks::add);
        return forks;
    }

    public List<Repo> all() {
        return Stream.concat(Stream.of(parent), forks.stream()).toList();
    }

    public String commitOn(String commit, int kibibytes) {
        byte[] noise = new byte[kibibytes << 10];
        ThreadLocalRandom.current().nextBytes(noise);
        git.run("checkout", "--quiet", "--detach", commit);
        return git.commit("noise", UUID.randomUUID().toString(), noise);
    }

    /** A commit that changes no file, and that no other call makes. */
    public String emptyCommitOn(String commit) {
        return git.run("commit-tree", "-p", commit, "-m", UUID.randomUUID().toString(), commit + "^{tree}");
    }

    public void push(Repo to, String commit, String branch) {
        git.run("push", "--quiet", "--force", to.url(), commit + ":refs/heads/" + branch);
    }

    public void growUpstream(int kibibytes) {
        upstream = commitOn(upstream, kibibytes);
        push(parent, upstream, "main");
    }

    /** Asks for housekeeping of all the repositories at once, with no grace period, and waits for it. */
    public static void housekeep(List<Repo> repos) {
        List<Long> jobs = repos.stream()
                .map(repo -> repo.post("/housekeeping", Map.of("grace_seconds", 0))
                        .statusCode(202)
                        .extract()
                        .jsonPath()
                        .getLong("id"))
                .toList();
        jobs.forEach(job -> repos.get(0).awaitJob(job, "done"));
    }

    /** What the forks add to the disk, in copies of the parent. */
    public double copiesAdded() {
        return (double) Forks.bytesOnDisk(all()) / Forks.bytesOnDisk(List.of(parent)) - 1;
    }

    /** Each of the replicas has one file of this kind, and all have the same. */
    public static void assertOneFile(ReplicaFile kind, List<Repo> repos) {
        assertThat(repos.stream().map(repo -> Forks.inodes(kind, repo)).distinct())
                .as("the %s files", kind)
                .singleElement()
                .satisfies(inodes -> assertThat(inodes).hasSize(1));
    }
}
