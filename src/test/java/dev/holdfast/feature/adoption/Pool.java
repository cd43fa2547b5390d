package dev.holdfast.feature.adoption;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;

/**
 * An object pool on a node's disk. Its branch {@code secret}, which no member has, lies in one pack with its history.
 *
 * @param history the commits of its main branch, oldest first
 */
record Pool(Foreign repository, List<String> history, String secret) {
    static Pool create(Node node, int commits) {
        return at(node, "@pools/" + UUID.randomUUID() + ".git", commits);
    }

    static Pool at(Node node, String path, int commits) {
        Foreign pool = Foreign.at(node, path);
        commit(pool, "main", "", commits, 16_000);
        List<String> history = pool.git("rev-list", "--reverse", "main").lines().toList();
        commit(pool, "secret", "from " + history.get(0) + "\n", 1, 100);
        pool.git("repack", "-adq");
        return new Pool(pool, history, pool.git("rev-parse", "secret"));
    }

    /** A member that borrows the first commits of the history, and has two of its own on top. */
    Foreign member(int depth) {
        Foreign member = Foreign.create(repository.node());
        member.write("objects/info/alternates", repository.directory().resolve("objects") + "\n");
        commit(member, "main", "from " + history.get(depth - 1) + "\n", 2, 100);
        return member;
    }

    long bytes() {
        return bytesOf(List.of(repository));
    }

    void delete() {
        Unchecked.run(() -> FileUtils.delete(repository.directory().toFile(), FileUtils.RECURSIVE));
    }

    /** What the objects of these repositories take on the disk. A file with several hard links counts once. */
    static long bytesOf(List<Foreign> repositories) {
        Map<Object, Long> sizes = new HashMap<>();
        for (Foreign repository : repositories) {
            Unchecked.run(() -> {
                try (Stream<Path> files = Files.walk(repository.directory().resolve("objects"))) {
                    for (Path file : files.filter(Files::isRegularFile).toList()) {
                        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
                        sizes.put(attributes.fileKey(), attributes.size());
                    }
                }
            });
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Each commit replaces one file by random bytes, so that the size of a history is proportional to its length. */
    static void commit(Foreign repository, String branch, String parents, int count, int bytes) {
        Random random = new Random();
        StringBuilder stream = new StringBuilder();
        for (int i = 0; i < count; i++) {
            byte[] content = new byte[bytes];
            random.nextBytes(content);
            stream.append("commit refs/heads/%s\ncommitter Test <test@example.invalid> now\ndata 0\n".formatted(branch))
                    .append(i == 0 ? parents : "")
                    .append("M 644 inline file\ndata <<.\n%s\n.\n\n"
                            .formatted(Base64.getEncoder().encodeToString(content)));
        }
        repository.pipe(stream.toString(), "fast-import", "--quiet", "--date-format=now");
    }
}
