package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.damage.seeded.DamageCase;
import dev.holdfast.damage.seeded.Rounds;
import dev.holdfast.damage.seeded.Scoreboard;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Damages each kind of file in each way, and holds the nodes to the promise Sound. The slow tier runs enough cases to
 * meet every kind, way and operation. {@code bin/damage} runs any number, and {@code -Donly=<regex>} chooses among them.
 */
@Tag("slow")
class SeededDamageIT {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int CASES = Integer.getInteger("cases", 32);
    private static final Pattern ONLY = Pattern.compile(System.getProperty("only", ""));

    @Test
    void damageGivesNoWrongAnswerCostsNothingRecoverableAndHeals() {
        List<DamageCase> cases = DamageCase.deal(SEED, CASES).stream()
                .filter(dealt -> ONLY.matcher(dealt.toString()).find())
                .toList();
        assertThat(cases).isNotEmpty();

        Scoreboard scores = Rounds.play(SEED, cases);

        System.out.println(scores);
        assertThat(scores.failures())
                .withFailMessage(() -> "With seed " + SEED + ":\n\n" + String.join("\n\n", scores.failures()))
                .isEmpty();
    }
}
