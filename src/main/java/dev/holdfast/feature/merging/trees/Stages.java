package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;

import dev.holdfast.feature.history.Trees.Entry;
import org.eclipse.jgit.lib.FileMode;

/** What the three inputs of a merge have at one path. An input that has nothing there has {@link Entry#ABSENT}. */
record Stages(Entry base, Entry ours, Entry theirs) {
    static final Stages NONE = new Stages(ABSENT, ABSENT, ABSENT);

    /** Tells a file, a symbolic link and a submodule apart. */
    static int type(Entry version) {
        return version.mode().getBits() & FileMode.TYPE_MASK;
    }

    Entry of(Side side) {
        return switch (side) {
            case BASE -> base;
            case OURS -> ours;
            case THEIRS -> theirs;
        };
    }

    Stages with(Side side, Entry version) {
        return new Stages(
                side == Side.BASE ? version : base,
                side == Side.OURS ? version : ours,
                side == Side.THEIRS ? version : theirs);
    }

    boolean has(Side side) {
        return !of(side).equals(ABSENT);
    }

    boolean hasOnly(Side side) {
        return has(side) && with(side, ABSENT).isEmpty();
    }

    boolean isEmpty() {
        return equals(NONE);
    }

    /** Whether both have something here, and it is the same. */
    boolean match(Side one, Side other) {
        return has(one) && of(one).equals(of(other));
    }
}
