package dev.holdfast.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RefPatternTest {
    private final Random random = new Random(1);

    @Test
    void aStarMatchesAnythingAsInARegularExpression() {
        int matches = 0;
        for (int i = 0; i < 20_000; i++) {
            String pattern = text("ab/**");
            String name = text("ab/");
            boolean expected = name.matches(pattern.replace("*", ".*"));

            assertThat(new RefPattern(pattern).matches(name))
                    .as("%s on %s", pattern, name)
                    .isEqualTo(expected);
            matches += expected ? 1 : 0;
        }
        assertThat(matches).isGreaterThan(1000);
    }

    @Test
    void aMatchAllocatesNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        RefPattern pattern = new RefPattern("refs/*/agent/*/head");
        boolean all = true;
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 10_000; i++) {
            all &= pattern.matches("refs/heads/agent/7/head");
        }

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10_000);
        assertThat(all).isTrue();
    }

    private String text(String letters) {
        return random.ints(random.nextInt(7), 0, letters.length())
                .mapToObj(at -> letters.substring(at, at + 1))
                .collect(Collectors.joining());
    }
}
