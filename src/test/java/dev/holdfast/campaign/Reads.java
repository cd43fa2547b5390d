package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Recorder.Exchange;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Makes each kind of read, and records it. All content is checked against its hash, and every ref's value is recorded. Not thread-safe. */
final class Reads {
    private static final Pattern REF = Pattern.compile("([0-9a-f]{40}) (refs/\\S+)");

    private final Recorder recorder;

    Reads(Recorder recorder) {
        this.recorder = recorder;
    }

    /** Gives the ref's value, as Git reads it from a replica's disk, or as the API reads it from PostgreSQL. */
    Optional<String> ref(long repository, String ref) {
        if (recorder.random().nextBoolean()) {
            Exchange listed = list(repository, ref);
            return record(repository, ref, refsIn(listed), listed);
        }
        Exchange listed = recorder.api("GET", "/repositories/" + repository + "/refs?prefix=" + ref, null);
        Map<String, String> refs = new HashMap<>();
        if (listed.ok()) {
            listed.answer()
                    .json()
                    .forEach(each ->
                            refs.put(each.get("name").asText(), each.get("sha").asText()));
        }
        return record(repository, ref, refs, listed);
    }

    /**
     * A fork's refs are a read of its parent's, made while it was forked. So the parent's branch is recorded as read, and must be as fresh
     * and whole as in any other read.
     */
    void inherited(long parent, String branch, Writes.Fork fork) {
        Exchange listed = list(fork.id(), branch);
        if (listed.ok()) {
            record(parent, branch, refsIn(listed), fork.call())
                    .filter(tip -> !tip.equals(Call.NO_REF))
                    .ifPresent(tip -> commit(Kind.READ_INHERITED, fork.id(), tip));
        }
    }

    void successor(long repository) {
        Exchange listed = list(repository, "refs/");
        recorder.record(
                Kind.READ_SUCCESSOR,
                repository,
                "",
                "",
                String.join(" ", refsIn(listed).keySet()),
                listed);
    }

    /** Reads a commit in one of three ways. */
    void commit(Kind kind, long repository, String sha) {
        String path = "/repositories/" + repository + "/commits/" + sha;
        switch (recorder.random().nextInt(3)) {
            case 0 ->
                recorder.record(
                        kind,
                        repository,
                        "fields",
                        "",
                        sha,
                        recorder.api("GET", path, null)
                                .checked(answer ->
                                        Contents.commitId(answer.json()).equals(sha)));
            case 1 ->
                recorder.record(
                        kind,
                        repository,
                        "raw",
                        "",
                        sha,
                        recorder.api("GET", path + "/raw", null)
                                .checked(answer ->
                                        Contents.commitId(answer.text()).equals(sha)));
            default -> fetch(kind, repository, sha);
        }
    }

    /** Reads the file of a pushed commit, by its path or as a blob. */
    void file(long repository, Writes.Pushed pushed) {
        boolean byPath = recorder.random().nextBoolean();
        String path =
                byPath ? "/commits/" + pushed.sha() + "/files/file" : "/blobs/" + Contents.blobId(pushed.content());
        Exchange read = recorder.api("GET", "/repositories/" + repository + path, null)
                .checked(answer -> answer.text().equals(pushed.content()));
        recorder.record(Kind.READ_COMMIT, repository, byPath ? "file" : "blob", "", pushed.sha(), read);
    }

    /** Fetches a commit with all its history. */
    void fetch(Kind kind, long repository, String sha) {
        Exchange fetched = upload(
                repository, "fetch", line("no-progress") + line("ofs-delta") + line("want " + sha) + line("done"));
        recorder.record(
                kind,
                repository,
                "fetch",
                "",
                sha,
                fetched.ok() ? fetched.meaning(Contents.ofFetch(fetched.answer().text(), sha)) : fetched);
    }

    /** Records what a read saw of a ref and its twin. */
    private Optional<String> record(long repository, String ref, Map<String, String> seen, Exchange read) {
        String value = seen.getOrDefault(ref, Call.NO_REF);
        recorder.record(Kind.READ_REF, repository, ref, "", value, read);
        if (read.ok() && Writes.hasTwin(ref)) {
            recorder.record(
                    Kind.READ_TWINS, repository, ref, seen.getOrDefault(ref + Writes.TWIN, Call.NO_REF), value, read);
        }
        return read.ok() ? Optional.of(value) : Optional.empty();
    }

    private Exchange list(long repository, String prefix) {
        return upload(repository, "ls-refs", line("ref-prefix " + prefix));
    }

    private Exchange upload(long repository, String command, String arguments) {
        return recorder.git(
                repository, "upload", (line("command=" + command) + "0001" + arguments + "0000").getBytes(UTF_8));
    }

    private static String line(String text) {
        return "%04x%s\n".formatted(text.length() + 5, text);
    }

    private static Map<String, String> refsIn(Exchange listing) {
        Map<String, String> refs = new HashMap<>();
        REF.matcher(listing.answer().text()).results().forEach(ref -> refs.put(ref.group(2), ref.group(1)));
        return refs;
    }
}
