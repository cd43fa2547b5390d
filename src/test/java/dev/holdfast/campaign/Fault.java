package dev.holdfast.campaign;

/** What the campaign does to a cluster. */
enum Fault {
    CUT_PEERS(Weight.LIGHT),
    STALL_PEERS(Weight.LIGHT),
    DELAY_PEERS(Weight.LIGHT),
    CUT_POSTGRES(Weight.LIGHT),
    STALL_POSTGRES(Weight.LIGHT),
    DELAY_POSTGRES(Weight.LIGHT),
    LOSE_COMMIT_ANSWERS(Weight.LIGHT),
    CUT_REDIS(Weight.LIGHT),
    STALL_REDIS(Weight.LIGHT),
    DELAY_REDIS(Weight.LIGHT),
    FLUSH_REDIS(Weight.LIGHT),
    FREEZE(Weight.LONG),
    FREEZE_TWO(Weight.LONG),
    FREEZE_BEFORE_COMMIT(Weight.LONG),
    /** Pins stay pending while their branches move on and housekeeping runs. */
    PAUSE_PINS(Weight.LONG),
    FULL_DISK(Weight.HEAVY),
    RESTART_POSTGRES(Weight.HEAVY),
    SKEW_CLOCK(Weight.HEAVY),
    KILL(Weight.HEAVY),
    KILL_WITH_LEASE(Weight.HEAVY),
    KILL_IN_COPY(Weight.HEAVY),
    KILL_IN_PREPARE(Weight.HEAVY),
    KILL_IN_COMMIT(Weight.HEAVY),
    KILL_AFTER_COMMIT(Weight.HEAVY),
    KILL_IN_APPLY(Weight.HEAVY),
    KILL_IN_REPACK(Weight.HEAVY),
    KILL_WITH_PACKS_ASIDE(Weight.HEAVY),
    KILL_IN_DISCARD(Weight.HEAVY),
    WIPE_DISK(Weight.HEAVY),
    DAMAGE_REFS(Weight.HEAVY),
    DAMAGE_PACK(Weight.HEAVY),
    /** One file of any kind is damaged in any way, and nothing makes the node open it again. */
    SILENT_DAMAGE_RUNNING(Weight.HEAVY),
    SILENT_DAMAGE_STOPPED(Weight.HEAVY);

    enum Weight {
        /** It is mostly brief, and comes most often. */
        LIGHT,
        /** It outlasts a lease. */
        LONG,
        /** It takes a restart, or a machine that allows it. */
        HEAVY
    }

    final Weight weight;

    Fault(Weight weight) {
        this.weight = weight;
    }

    /** It takes a copy away, so the others must be sound before it, and it comes alone. */
    boolean destroys() {
        return compareTo(WIPE_DISK) >= 0;
    }
}
