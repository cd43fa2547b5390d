package dev.holdfast.feature.history.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Git;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One changed file in a form that both the API and stock Git can give. Paths have one character for each byte.
 *
 * @param versions both modes and both SHAs, as {@code git diff --raw} prints them
 * @param counts added and deleted lines, as {@code git diff --numstat} prints them
 */
public record ChangeRow(String status, String oldPath, String path, String versions, String counts) {
    private static final Map<Character, String> STATUSES =
            Map.of('A', "added", 'D', "deleted", 'M', "modified", 'R', "renamed", 'T', "type_changed");

    public static ChangeRow of(Map<String, Object> change) {
        String versions = String.join(
                " ",
                Objects.toString(change.get("old_mode"), "000000"),
                Objects.toString(change.get("new_mode"), "000000"),
                Objects.toString(change.get("old_sha"), "0".repeat(40)),
                Objects.toString(change.get("new_sha"), "0".repeat(40)));
        return new ChangeRow(
                (String) change.get("status"),
                URLDecoder.decode(Objects.toString(change.get("encoded_old_path"), ""), ISO_8859_1),
                URLDecoder.decode((String) change.get("encoded_path"), ISO_8859_1),
                versions,
                (boolean) change.get("binary") ? "-\t-" : change.get("additions") + "\t" + change.get("deletions"));
    }

    /** The files that {@code git diff} with these arguments gives line counts for. */
    public static List<ChangeRow> ofGit(Git git, String... arguments) {
        String output = git.octets(
                Stream.concat(Stream.of("diff", "--raw", "--no-abbrev", "--numstat", "-z"), Stream.of(arguments))
                        .toArray(String[]::new));
        Deque<String> fields = new ArrayDeque<>(output.isEmpty() ? List.of() : List.of(output.split("\0")));
        Map<String, ChangeRow> raw = new HashMap<>();
        while (!fields.isEmpty() && fields.peek().startsWith(":")) {
            String head = fields.pop();
            char status = head.charAt(head.lastIndexOf(' ') + 1);
            String oldPath = fields.pop();
            String path = status == 'R' ? fields.pop() : oldPath;
            String versions = head.substring(1, head.lastIndexOf(' '));
            raw.put(path, new ChangeRow(STATUSES.get(status), status == 'A' ? "" : oldPath, path, versions, ""));
        }
        List<ChangeRow> rows = new ArrayList<>();
        while (!fields.isEmpty()) {
            String[] parts = fields.pop().split("\t", 3);
            if (parts[2].isEmpty()) {
                fields.pop();
            }
            ChangeRow row = raw.get(parts[2].isEmpty() ? fields.pop() : parts[2]);
            rows.add(new ChangeRow(row.status, row.oldPath, row.path, row.versions, parts[0] + "\t" + parts[1]));
        }
        return rows;
    }

    boolean touches(String filter) {
        return Stream.of(oldPath, path).anyMatch(side -> (side + "/").startsWith(filter + "/"));
    }
}
