package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.campaign.Call.Result;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.List;
import org.eclipse.jgit.internal.storage.dfs.DfsRepositoryDescription;
import org.eclipse.jgit.internal.storage.dfs.InMemoryRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.revwalk.ObjectWalk;

/** Tells by Git's hashes whether an answer has the content that was asked for. Each character of a text stands for one byte. */
final class Contents {
    private Contents() {}

    static String blobId(String content) {
        return id(Constants.OBJ_BLOB, content);
    }

    static String commitId(String raw) {
        return id(Constants.OBJ_COMMIT, raw);
    }

    /** The name that a commit with these fields has. */
    static String commitId(JsonNode commit) {
        StringBuilder text = new StringBuilder("tree " + commit.get("tree").asText() + "\n");
        commit.get("parents").forEach(parent -> text.append("parent " + parent.asText() + "\n"));
        for (String role : List.of("author", "committer")) {
            JsonNode person = commit.get(role);
            text.append("%s %s <%s> %d +0000\n"
                    .formatted(
                            role,
                            person.get("name").asText(),
                            person.get("email").asText(),
                            OffsetDateTime.parse(person.get("date").asText()).toEpochSecond()));
        }
        return commitId(text + "\n" + commit.get("message").asText());
    }

    /** What the answer to a fetch means. Unless it reports an error, its pack must hold the commit's whole history. */
    static Result ofFetch(String answer, String sha) {
        StringBuilder pack = new StringBuilder();
        for (int at = 0; at < answer.length(); ) {
            int end = at + Math.max(4, Integer.parseInt(answer, at, at + 4, 16));
            String line = answer.substring(at + 4, end);
            if (line.startsWith("ERR ") || line.startsWith("\3")) {
                return ofError(line);
            }
            if (line.startsWith("\1")) {
                pack.append(line, 1, line.length());
            }
            at = end;
        }
        return holdsHistory(pack.toString(), sha) ? Result.OK : Result.GARBLED;
    }

    private static Result ofError(String message) {
        if (message.contains("has no such object")) {
            return Result.NO_COMMIT;
        }
        return message.contains("internal:") ? Result.BROKEN : Result.REFUSED;
    }

    private static boolean holdsHistory(String pack, String sha) {
        try (InMemoryRepository repository = new InMemoryRepository(new DfsRepositoryDescription());
                ObjectInserter inserter = repository.newObjectInserter()) {
            inserter.newPackParser(new ByteArrayInputStream(pack.getBytes(ISO_8859_1)))
                    .parse(NullProgressMonitor.INSTANCE);
            try (ObjectWalk walk = new ObjectWalk(repository)) {
                walk.markStart(walk.parseCommit(ObjectId.fromString(sha)));
                walk.checkConnectivity();
                return true;
            }
        } catch (IOException damagedOrIncomplete) {
            return false;
        }
    }

    private static String id(int type, String content) {
        try (ObjectInserter ids = new ObjectInserter.Formatter()) {
            return ids.idFor(type, content.getBytes(ISO_8859_1)).name();
        }
    }
}
