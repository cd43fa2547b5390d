package dev.holdfast.feature.adoption;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A bare repository that stock Git made on a node's disk, and a clone to fill it from. */
public record Foreign(Node node, String replicaPath, Git work) {
    public static Foreign create(Node node, String... initOptions) {
        return at(node, "@hashed/" + UUID.randomUUID() + "/app.git", initOptions);
    }

    public static Foreign at(Node node, String replicaPath, String... initOptions) {
        Foreign foreign = new Foreign(node, replicaPath, Git.init(node.token(), initOptions));
        foreign.work.run(Stream.concat(
                        Stream.of(
                                "init",
                                "--quiet",
                                "--bare",
                                "--template=",
                                foreign.directory().toString()),
                        Stream.of(initOptions))
                .toArray(String[]::new));
        return foreign;
    }

    Path directory() {
        return node.dataDir().resolve("repositories").resolve(replicaPath);
    }

    /** Makes a commit on top of the last, and pushes it to a ref. */
    public String push(String ref) {
        String sha = work.commit("to " + ref);
        work.run("push", "--quiet", directory().toString(), "HEAD:" + ref);
        return sha;
    }

    String git(String... arguments) {
        return pipe("", arguments);
    }

    String pipe(String input, String... arguments) {
        return work.pipe(
                input.getBytes(UTF_8),
                Stream.concat(Stream.of("--git-dir", directory().toString()), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    Path write(String file, String content) {
        Path path = directory().resolve(file);
        return Unchecked.get(() -> {
            Files.createDirectories(path.getParent());
            return Files.writeString(path, content);
        });
    }

    Path looseFile(String sha) {
        return directory().resolve("objects").resolve(sha.substring(0, 2)).resolve(sha.substring(2));
    }

    public ValidatableResponse offer() {
        return offer(node, node, replicaPath);
    }

    public Repo adopt() {
        return adopted(node, offer());
    }

    public static ValidatableResponse offer(Node via, Node holder, String replicaPath) {
        return via.api()
                .post(
                        "/repositories/adopt",
                        Map.of(
                                "node",
                                holder.name(),
                                "replica_path",
                                replicaPath,
                                "relative_path",
                                "adopted/" + UUID.randomUUID()));
    }

    public static Repo adopted(Node node, ValidatableResponse answer) {
        return new Repo(node, answer.statusCode(201).extract().jsonPath().getLong("id"));
    }

    /** Leaves of a deleted repository only its tombstones, as a version that could not undo a delete did. */
    public static void forgetDeleted(Repo deleted) {
        deleted.node().stores().sql("DELETE FROM deleted_repositories WHERE id = ?", deleted.id());
    }

    public static List<Object> untracked(Node via, Node holder) {
        return via.api().list("/nodes/{}/untracked", holder.name()).stream()
                .map(item -> item.get("replica_path"))
                .toList();
    }

    /** Replaces a replica's stamp, and gives the line that it had. */
    public static String restamp(Path directory, UnaryOperator<String> change) {
        return Unchecked.get(() -> {
            Path stamp = directory.resolve("holdfast-replica");
            String line = Files.readString(stamp);
            Files.move(
                    Files.writeString(directory.resolve("next"), change.apply(line)),
                    stamp,
                    StandardCopyOption.ATOMIC_MOVE);
            return line;
        });
    }

    public static void delete(Path directory) {
        Unchecked.run(() -> Files.move(directory, Leftovers.directory("lost").resolve("replica")));
    }

    /** Every file and directory below one, with a hash of each file's bytes. */
    public static Map<Path, Integer> contents(Path directory) {
        return Unchecked.get(() -> {
            try (Stream<Path> all = Files.walk(directory)) {
                return all.collect(Collectors.toMap(
                        directory::relativize,
                        file -> Files.isRegularFile(file)
                                ? Arrays.hashCode(Unchecked.get(() -> Files.readAllBytes(file)))
                                : 0));
            }
        });
    }
}
