package dev.holdfast.packing;

import com.googlecode.javaewah.EWAHCompressedBitmap;
import com.googlecode.javaewah.IteratingRLW;
import java.util.Arrays;

/** A set of numbers, as plain bits that go to and from a compressed bitmap a word at a time. */
final class Marks {
    private final long[] words;

    Marks(int bound) {
        this.words = new long[bound / Long.SIZE + 1];
    }

    boolean has(int number) {
        return (words[number / Long.SIZE] & (1L << number)) != 0;
    }

    /** Tells whether it is new. */
    boolean add(int number) {
        boolean isNew = !has(number);
        words[number / Long.SIZE] |= 1L << number;
        return isNew;
    }

    void addAll(EWAHCompressedBitmap bitmap) {
        IteratingRLW runs = bitmap.getIteratingRLW();
        int word = 0;
        do {
            int length = (int) runs.getRunningLength();
            if (runs.getRunningBit()) {
                Arrays.fill(words, word, word + length, -1L);
            }
            word += length;
            for (int literal = 0; literal < runs.getNumberOfLiteralWords(); literal++) {
                words[word++] |= runs.getLiteralWordAt(literal);
            }
        } while (runs.next());
    }

    /** It ends with its last number, since JGit takes a bitmap's length for a bound on the objects in its pack. */
    EWAHCompressedBitmap compressed() {
        int last = words.length - 1;
        while (last >= 0 && words[last] == 0) {
            last--;
        }
        EWAHCompressedBitmap bitmap = new EWAHCompressedBitmap();
        for (int word = 0; word <= last; word++) {
            bitmap.addWord(words[word], word < last ? Long.SIZE : Long.SIZE - Long.numberOfLeadingZeros(words[word]));
        }
        bitmap.trim();
        return bitmap;
    }
}
