package dev.holdfast.feature.erasure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Looks for a secret in the files of a node, with stock Git and without asking Holdfast. */
final class SecretHunt {
    private final String blob;
    private final byte[] content;

    SecretHunt(String blob, byte[] content) {
        this.blob = blob;
        this.content = content;
    }

    static List<Path> filesBelow(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    /** The files below the node's data directory that have the raw bytes, the loose object, or the object in a pack. */
    List<Path> filesOn(Node node) {
        return Unchecked.get(() -> filesBelow(node.dataDir())).stream()
                .filter(file -> Unchecked.get(() -> isIn(file)))
                .toList();
    }

    private boolean isIn(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        String text = new String(bytes, ISO_8859_1);
        return text.contains(new String(content, content.length / 2, 64, ISO_8859_1))
                || file.endsWith(blob.substring(0, 2) + "/" + blob.substring(2))
                || (text.startsWith("PACK") && isInPack(bytes));
    }

    /** Indexes the pack anew, so that nothing depends on the index beside it. */
    private boolean isInPack(byte[] pack) {
        Git git = Git.init("", "--bare");
        git.pipe(pack, "index-pack", "--stdin");
        return git.attempt("cat-file", "-e", blob).succeeded();
    }
}
