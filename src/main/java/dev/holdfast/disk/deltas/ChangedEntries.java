package dev.holdfast.disk.deltas;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.eclipse.jgit.lib.Constants;

/**
 * Finds the entries of a tree that its delta's base lacks. A large directory has many versions that differ in a few entries, so a check
 * that looks at one entry at a time can skip nearly all of them.
 */
public final class ChangedEntries {
    private ChangedEntries() {}

    /**
     * Returns a tree with every entry of {@code tree} that is not in {@code base}, byte for byte. It may have some that are, where the two
     * orders disagree. Fails with an {@link IndexOutOfBoundsException} if an entry is cut short.
     */
    public static byte[] of(byte[] tree, byte[] base) {
        ByteArrayOutputStream changed = new ByteArrayOutputStream();
        Cursor old = new Cursor(base);
        for (Cursor entry = new Cursor(tree); entry.exists(); entry.next()) {
            entry.parse();
            while (!old.skipIfSame(entry)) {
                if (!old.exists() || !old.isBefore(entry)) {
                    changed.write(tree, entry.start, entry.end - entry.start);
                    break;
                }
                old.next();
            }
        }
        return changed.toByteArray();
    }

    /** A position at an entry, which is a mode, a space, a name, a NUL and an ID. JGit's parser would copy each name. */
    private static final class Cursor {
        private final byte[] raw;
        private int start;
        private int name;

        /** Not greater than {@link #start} until the entry is parsed. */
        private int end;

        Cursor(byte[] raw) {
            this.raw = raw;
        }

        boolean exists() {
            return start < raw.length;
        }

        void parse() {
            if (end <= start) {
                name = after(' ', start + 1);
                end = after(0, name) + Constants.OBJECT_ID_LENGTH;
            }
        }

        /** Leaves an entry that has been parsed. */
        void next() {
            start = end;
        }

        boolean skipIfSame(Cursor other) {
            int length = other.end - other.start;
            boolean same = length <= raw.length - start
                    && Arrays.equals(raw, start, start + length, other.raw, other.start, other.end);
            if (same) {
                start += length;
            }
            return same;
        }

        boolean isBefore(Cursor other) {
            parse();
            return Arrays.compareUnsigned(raw, name, id(), other.raw, other.name, other.id()) < 0;
        }

        private int id() {
            return end - Constants.OBJECT_ID_LENGTH;
        }

        private int after(int separator, int from) {
            int at = from;
            while (raw[at] != separator) {
                at++;
            }
            return at + 1;
        }
    }
}
