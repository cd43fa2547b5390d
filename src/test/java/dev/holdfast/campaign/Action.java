package dev.holdfast.campaign;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What a {@link Client} does, and how often in a thousand steps. */
enum Action {
    PUSH_OWN(90),
    PUSH_SHARED(15),
    MARK(205),
    PIN(235),
    RELEASE(225),
    COMMIT(35),
    MERGE(10),
    ADVANCE_TRUNK(12),
    FORCE_TRUNK(5),
    READ_REF(80),
    READ_COMMIT(50),
    READ_FILE(30),
    CLONE_JOURNAL(1),
    HOUSEKEEP(2),
    LIFE_OF_A_FORK(3),
    LIFE_OF_A_REPOSITORY(2);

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
