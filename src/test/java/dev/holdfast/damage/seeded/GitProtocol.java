package dev.holdfast.damage.seeded;

import static dev.holdfast.feature.git.GitExchange.line;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.damage.seeded.KnownHistory.Push;
import dev.holdfast.damage.seeded.KnownHistory.Update;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.jgit.internal.storage.dfs.DfsRepositoryDescription;
import org.eclipse.jgit.internal.storage.dfs.InMemoryRepository;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.transport.PackParser;

/** Git's side of a fetch and a push, without a process for each. */
final class GitProtocol {
    private static final String FLUSH = "0000";
    private static final String ARGUMENTS = "0001";
    private static final Pattern CODE = Pattern.compile("(?:ng \\S+|unpack) (\\w+): ");

    private GitProtocol() {}

    /** The SHAs of HEAD and the refs by name. What a tag peels to is under its name and <code>^{}</code>. */
    static Map<String, String> listRefs(RepositoryClient client) {
        Map<String, String> refs = new TreeMap<>();
        for (String packet : upload(client, line("command=ls-refs") + ARGUMENTS + line("peel") + FLUSH)) {
            String[] fields = packet.strip().split(" (peeled:)?", -1);
            refs.put(fields[1], fields[0]);
            if (fields.length > 2) {
                refs.put(fields[1] + "^{}", fields[2]);
            }
        }
        return refs;
    }

    /** The names of the objects that arrive, each computed from its content. */
    static Set<String> fetch(RepositoryClient client, Collection<String> wants) {
        String request = line("command=fetch")
                + ARGUMENTS
                + line("ofs-delta")
                + line("no-progress")
                + new TreeSet<>(wants).stream().map(sha -> line("want " + sha)).collect(Collectors.joining())
                + line("done")
                + FLUSH;
        byte[] pack = upload(client, request).stream()
                .filter(packet -> packet.startsWith("\1"))
                .map(packet -> packet.substring(1))
                .collect(Collectors.joining())
                .getBytes(ISO_8859_1);
        try (InMemoryRepository clone = new InMemoryRepository(new DfsRepositoryDescription());
                ObjectInserter inserter = clone.newObjectInserter()) {
            PackParser parser = inserter.newPackParser(new ByteArrayInputStream(pack));
            parser.setObjectChecking(true);
            parser.parse(NullProgressMonitor.INSTANCE);
            return parser.getSortedObjectList(null).stream()
                    .map(AnyObjectId::name)
                    .collect(Collectors.toSet());
        } catch (IOException | RuntimeException e) {
            throw new BrokenRule("Wrong answer: a fetch ended as if whole, and its pack is damaged: " + e);
        }
    }

    /** An atomic push. A refusal that names no failure of the node is a wrong answer. */
    static void push(RepositoryClient client, Push push) {
        String report = report(client, push);
        if (!push.updates().stream().allMatch(update -> report.contains("ok " + update.ref()))) {
            throw failure(report);
        }
    }

    /** A push that must be refused, after its objects are stored, because its ref has moved on. */
    static void pushStale(RepositoryClient client, Push push) {
        String report = report(client, push);
        if (!report.contains("was expected")) {
            throw failure(report);
        }
    }

    private static RuntimeException failure(String report) {
        Matcher code = CODE.matcher(report);
        return Declined.withCode(code.find() ? code.group(1) : "", "a push was answered " + report);
    }

    private static String report(RepositoryClient client, Push push) {
        StringBuilder request = new StringBuilder();
        for (Update update : push.updates()) {
            String capabilities = request.isEmpty() ? "\0report-status atomic" : "";
            request.append(line(update.from() + " " + update.to() + " " + update.ref() + capabilities));
        }
        request.append(FLUSH).append(new String(push.pack(), ISO_8859_1));
        return new String(client.git("git-receive-pack", request.toString().getBytes(ISO_8859_1)), ISO_8859_1)
                .replace('\n', ' ');
    }

    /** The answer's packets, with one char for each byte. */
    private static List<String> upload(RepositoryClient client, String request) {
        String answer = new String(client.git("git-upload-pack", request.getBytes(ISO_8859_1)), ISO_8859_1);
        List<String> packets = new ArrayList<>();
        for (int at = 0; !answer.startsWith(FLUSH, at); ) {
            BrokenRule.unless(at < answer.length(), "Wrong answer: Git's answer ends early, and names no error");
            int end = at + Math.max(4, Integer.parseInt(answer, at, at + 4, 16));
            String packet = answer.substring(at + 4, end);
            if (packet.startsWith("ERR ") || packet.startsWith("\3")) {
                BrokenRule.unless(!packet.contains("not valid"), "Wrong answer: " + packet);
                throw Declined.outright("Git was told " + packet);
            }
            packets.add(packet);
            at = end;
        }
        return packets;
    }
}
