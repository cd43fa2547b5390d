package dev.holdfast.campaign;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What a {@link Client} does, and how often in a thousand steps. */
enum Action {
    PUSH_OWN(55),
    PUSH_SHARED(8),
    MARK(200),
    PIN(298),
    RELEASE(290),
    COMMIT(18),
    MERGE(6),
    ADVANCE_TRUNK(7),
    FORCE_TRUNK(3),
    READ_REF(60),
    READ_COMMIT(32),
    READ_FILE(18),
    CLONE_JOURNAL(1),
    HOUSEKEEP(1),
    LIFE_OF_A_FORK(2),
    LIFE_OF_A_REPOSITORY(1);

    private static final int FAVOUR = 30;

    private final int share;

    Action(int share) {
        this.share = share;
    }

    /** Each action as often as it is to be drawn. Those whose whole name matches the pattern come {@value #FAVOUR} times as often. */
    static List<Action> mix(String favoured) {
        return Stream.of(values())
                .flatMap(action ->
                        Collections.nCopies(action.share * (action.name().matches(favoured) ? FAVOUR : 1), action)
                                .stream())
                .toList();
    }
}
