package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks a history against the promises. It knows nothing of the service but its answers. */
final class Checker {
    private static final Set<Kind> ON_RULED_REFS = Set.of(Kind.RULE, Kind.FORCE, Kind.READ_REF);
    private static final Set<Kind> BY_KEY = Set.of(Kind.SEND, Kind.COMMIT, Kind.MERGE, Kind.JOURNAL_ENTRY);

    /** A pin needs a majority only if it is written. Other writes need only PostgreSQL. */
    private static final Set<Kind> NEEDING_A_MAJORITY =
            Set.of(Kind.PUSH, Kind.TRANSACT, Kind.FAST_FORWARD, Kind.COMMIT, Kind.BEGIN_TOPIC, Kind.MERGE);

    private final List<Call> history;
    private final Map<Key, CommitChecker> commits = new HashMap<>();

    record Key(long repository, String name) {}

    Checker(List<Call> history) {
        this.history = history;
        Map<String, Long> releasedAt = firstStarts(call -> call.is(Kind.RELEASE), Call::subject);
        Map<String, Long> letGoAt = firstStarts(Call::movesRef, Call::from);
        group(
                        call -> call.movesRef()
                                || call.is(Kind.READ_REF)
                                || call.is(Kind.PIN)
                                || call.is(Kind.READ_COMMIT),
                        Call::value)
                .forEach((commit, calls) -> commits.put(
                        commit,
                        new CommitChecker(calls, letGoAt.getOrDefault(commit.name(), Long.MAX_VALUE), releasedAt)));
    }

    List<Violation> violations() {
        Set<Long> pruned = all(call -> call.is(Kind.HOUSEKEEP) && call.value().equals("0"))
                .map(Call::repository)
                .collect(Collectors.toSet());
        List<Call> damages = all(call -> call.is(Kind.DAMAGE)).toList();
        Set<Long> journalsRead =
                all(call -> call.is(Kind.JOURNAL_ENTRY)).map(Call::repository).collect(Collectors.toSet());
        return Stream.of(
                        group(call -> call.movesRef() || ON_RULED_REFS.contains(call.kind()), Call::subject)
                                .values()
                                .stream()
                                .flatMap(RuleChecker::check),
                        group(call -> call.movesRef() || call.is(Kind.READ_REF), Call::subject).values().stream()
                                .map(RefChecker::check)
                                .flatMap(List::stream),
                        commits.entrySet().stream()
                                .flatMap(commit -> commit.getValue()
                                        .check(!pruned.contains(commit.getKey().repository()))),
                        each(
                                "Whole",
                                "half of a transaction was seen",
                                call -> call.is(Kind.READ_TWINS, Result.OK)
                                        && !call.from().equals(call.value())),
                        each("Honest", "a failure has no name", call -> call.result() == Result.BROKEN),
                        each("Sound", "damaged content was served", call -> call.result() == Result.GARBLED),
                        each("Sound", "damage outlasted a verification", call -> call.is(Kind.DAMAGE_LEFT)),
                        group(call -> BY_KEY.contains(call.kind()), Call::subject).values().stream()
                                .flatMap(calls -> OnceChecker.check(
                                        calls,
                                        journalsRead.contains(calls.get(0).repository()))),
                        each(
                                "Honest",
                                "a branch's commit was called missing",
                                call -> call.is(Kind.MERGE, Result.NO_COMMIT)),
                        all(call -> call.is(Kind.FEED_READ)).flatMap(read -> WebhookChecker.check(read, history)),
                        each(
                                "Durable",
                                "an undeleted repository had been removed from its disks",
                                call -> call.is(Kind.COPIES) && Integer.parseInt(call.value()) < 2),
                        group(call -> true, call -> "").values().stream().flatMap(LifeChecker::check),
                        each(
                                "Whole",
                                "a fork lacks a commit of its branch",
                                call -> call.is(Kind.READ_INHERITED, Result.NO_COMMIT)),
                        each(
                                "Identity",
                                "a fork serves a commit that its refs never reached",
                                call -> call.is(Kind.READ_FOREIGN, Result.OK)),
                        acknowledgedOnOneCopy(),
                        reusedIds(),
                        each(
                                "Identity",
                                "a rename changed the ID or the directory",
                                call -> call.is(Kind.RENAME, Result.OK)
                                        && !call.from().equals(call.value())),
                        each(
                                "Identity",
                                "a new repository has refs",
                                call -> call.is(Kind.READ_SUCCESSOR, Result.OK)
                                        && !call.value().isEmpty()))
                .flatMap(violations -> violations)
                .map(violation -> blameDamage(violation, damages))
                .toList();
    }

    /** The commits that must still be there at the end. */
    List<String> keptForGood(long repository) {
        return commits.entrySet().stream()
                .filter(commit -> commit.getKey().repository() == repository
                        && commit.getValue().keptForGood())
                .map(commit -> commit.getKey().name())
                .toList();
    }

    /** A wrong answer that a repository gave while one of its files was damaged breaks Sound, whatever else it breaks. */
    private static Violation blameDamage(Violation violation, List<Call> damages) {
        Call answer = violation.calls().get(violation.calls().size() - 1);
        return damages.stream()
                .filter(damage -> damage.repository() == answer.repository()
                        && damage.start() < answer.end()
                        && answer.start() < damage.end())
                .findFirst()
                .map(damage -> new Violation(
                        "Sound",
                        violation.finding(),
                        Stream.concat(Stream.of(damage), violation.calls().stream())
                                .toList()))
                .orElse(violation);
    }

    private Stream<Violation> acknowledgedOnOneCopy() {
        NavigableMap<Long, Call> outages = new TreeMap<>();
        all(call -> call.is(Kind.MINORITY)).forEach(outage -> outages.put(outage.start(), outage));
        return all(call -> call.ok()
                        && (NEEDING_A_MAJORITY.contains(call.kind())
                                || call.detail().equals("written")))
                .flatMap(write -> Stream.ofNullable(outages.lowerEntry(write.start()))
                        .map(Map.Entry::getValue)
                        .filter(outage -> write.end() < outage.end())
                        .map(outage -> new Violation(
                                "Durable", "a write was acknowledged without a majority", outage, write)));
    }

    private Stream<Violation> reusedIds() {
        return group(call -> call.is(Kind.CREATE, Result.OK) || call.is(Kind.FORK, Result.OK), call -> "")
                .values()
                .stream()
                .filter(creations -> creations.size() > 1)
                .map(creations -> new Violation("Identity", "an ID was given twice", creations));
    }

    private Stream<Violation> each(String promise, String finding, Predicate<Call> breaks) {
        return all(breaks).map(call -> new Violation(promise, finding, call));
    }

    private Stream<Call> all(Predicate<Call> which) {
        return history.stream().filter(which);
    }

    private Map<Key, List<Call>> group(Predicate<Call> which, Function<Call, String> name) {
        return all(which).collect(Collectors.groupingBy(call -> new Key(call.repository(), name.apply(call))));
    }

    private Map<String, Long> firstStarts(Predicate<Call> which, Function<Call, String> key) {
        return all(which).collect(Collectors.toMap(key, Call::start, Math::min));
    }
}
