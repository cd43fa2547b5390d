package dev.holdfast.campaign;

/** What the campaign does to a cluster, and how many cards each fault has in the deck of a long run. */
enum Fault {
    CUT_PEERS(Place.NETWORK, Length.BRIEF, 16),
    STALL_PEERS(Place.NETWORK, Length.BRIEF, 16),
    DELAY_PEERS(Place.NETWORK, Length.BRIEF, 16),
    CUT_POSTGRES(Place.NETWORK, Length.BRIEF, 16),
    STALL_POSTGRES(Place.NETWORK, Length.BRIEF, 16),
    DELAY_POSTGRES(Place.NETWORK, Length.BRIEF, 16),
    LOSE_COMMIT_ANSWERS(Place.NETWORK, Length.BRIEF, 24),
    CUT_REDIS(Place.NETWORK, Length.BRIEF, 12),
    STALL_REDIS(Place.NETWORK, Length.BRIEF, 12),
    DELAY_REDIS(Place.NETWORK, Length.BRIEF, 12),
    /** One node's address for PostgreSQL leads to a standby that has stopped replaying. */
    MISROUTE_TO_STANDBY(Place.NETWORK, Length.LONG, 1),
    /** An undelete's transaction is held up until the repository is due to be removed. */
    DELAY_UNDELETE(Place.NETWORK, Length.UNTIL_RECOVERED, 1),
    FLUSH_REDIS(Place.REDIS, Length.BRIEF, 14),
    FAIL_OVER_REDIS(Place.REDIS, Length.BRIEF, 16),
    RESTART_POSTGRES(Place.POSTGRES, Length.UNTIL_RECOVERED, 1),
    FAIL_OVER_POSTGRES(Place.POSTGRES, Length.UNTIL_RECOVERED, 3),
    /** Pins stay pending while their branches move on and housekeeping runs. */
    PAUSE_PINS(Place.POSTGRES, Length.LONG, 1),
    FREEZE_BRIEFLY(Place.NODE, Length.BRIEF, 22),
    FREEZE(Place.NODE, Length.LONG, 1),
    FREEZE_TWO(Place.NODE, Length.LONG, 1),
    FREEZE_BEFORE_COMMIT(Place.NODE, Length.LONG, 2),
    SKEW_CLOCK(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_WITH_LEASE(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_COPY(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_PREPARE(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_COMMIT(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_AFTER_COMMIT(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_APPLY(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_REPACK(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_WITH_PACKS_ASIDE(Place.NODE, Length.UNTIL_RECOVERED, 1),
    KILL_IN_DISCARD(Place.NODE, Length.UNTIL_RECOVERED, 1),
    FULL_DISK(Place.DISK, Length.BRIEF, 12),
    WIPE_DISK(Place.DISK, Length.UNTIL_RECOVERED, 1),
    DAMAGE_REFS(Place.DISK, Length.UNTIL_RECOVERED, 1),
    DAMAGE_PACK(Place.DISK, Length.UNTIL_RECOVERED, 1),
    /** One file of any kind is damaged in any way, and nothing makes the node open it again. */
    SILENT_DAMAGE_RUNNING(Place.DISK, Length.UNTIL_RECOVERED, 4),
    SILENT_DAMAGE_STOPPED(Place.DISK, Length.UNTIL_RECOVERED, 1),
    SILENT_DAMAGE_OF_BLOBS(Place.DISK, Length.UNTIL_RECOVERED, 2);

    enum Place {
        NETWORK,
        NODE,
        POSTGRES,
        REDIS,
        DISK
    }

    enum Length {
        /** Some tenths of a second, and now and then as long as {@link #LONG}. */
        BRIEF,
        /** It outlasts a lease. */
        LONG,
        /** It takes a restart, a repair or a wait of its own. */
        UNTIL_RECOVERED
    }

    final Place place;
    final Length length;
    final int cards;

    Fault(Place place, Length length, int cards) {
        this.place = place;
        this.length = length;
        this.cards = cards;
    }

    /** Whether the other may come on top of it. A fault that takes a copy away needs the other copies sound, so it comes alone. */
    boolean admits(Fault other) {
        boolean alone = this == FREEZE_TWO || (place == Place.DISK && length == Length.UNTIL_RECOVERED);
        return !alone
                && other.length == Length.BRIEF
                && other != this
                && (other.place != place || place == Place.NETWORK);
    }

    boolean needsStandby() {
        return this == FAIL_OVER_POSTGRES || this == MISROUTE_TO_STANDBY;
    }
}
