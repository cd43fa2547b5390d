package dev.holdfast.bench;

import static dev.holdfast.feature.git.GitExchange.line;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.TinyPush;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;

/** Warms a node up for Git. The JVM needs thousands of each request, and Git's own processes would take many minutes to make them. */
final class Rehearsal {
    private static final String VERSION_2 = "Git-Protocol: version=2\r\n";

    private Rehearsal() {}

    static void pushes(Node node, int count) {
        Repo repo = Repo.create(node);
        String[] tips = new String[16];
        Arrays.fill(tips, GitExchange.ZERO);
        Load.run(node, tips.length, tips.length, (wire, client) -> {
            for (int i = 0; i < count / tips.length; i++) {
                advertise(wire, repo, "git-receive-pack");
                tips[client] = push(wire, repo, "refs/heads/" + client, tips[client]);
            }
        });
        node.api().delete(repo.path("")).statusCode(204);
    }

    /** Gives the ref's new value. */
    static String push(Wire wire, Repo repo, String ref, String from) throws IOException {
        TinyPush push = new TinyPush();
        assertThat(post(wire, repo, "git-receive-pack", push.body(from, List.of(ref))))
                .contains("ok " + ref);
        return push.tip();
    }

    static void listings(Repo repo, int count) {
        String arguments =
                line("peel") + line("symrefs") + line("ref-prefix refs/heads/main") + line("ref-prefix HEAD");
        byte[] request = (line("command=ls-refs") + "0001" + arguments + "0000").getBytes(UTF_8);
        Load.run(repo.node(), 4, count, (wire, i) -> {
            advertise(wire, repo, "git-upload-pack");
            post(wire, repo, "git-upload-pack", request);
        });
    }

    /** Like Git, each exchange begins on a new connection. */
    private static void advertise(Wire wire, Repo repo, String service) throws IOException {
        wire.close();
        wire.send("GET", path(repo) + "/info/refs?service=" + service, VERSION_2, new byte[0])
                .expect(200);
    }

    private static String post(Wire wire, Repo repo, String service, byte[] body) throws IOException {
        return wire.send(
                        "POST",
                        path(repo) + "/" + service,
                        VERSION_2 + "Content-Type: application/x-" + service + "-request\r\n",
                        body)
                .expect(200)
                .text();
    }

    private static String path(Repo repo) {
        return URI.create(repo.url()).getPath();
    }
}
