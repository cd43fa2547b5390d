package dev.holdfast.feature.rules;

import dev.holdfast.model.ChangeKind;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.rules.Rule;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** One item of the body of {@code PUT /repositories/{id}/rules}. */
public record RuleInput(
        @Schema(required = true, description = "A full ref name, in which * matches anything, slashes too.") @Nullable
        String pattern,

        @Schema(
                type = SchemaType.ARRAY,
                implementation = ChangeKind.class,
                description = "Denying update denies force too. Required unless the refs are hidden.")
        @Nullable
        List<@Nullable String> deny,

        @Schema(implementation = Scope.class, description = "Excuses tokens with this scope or a higher one.") @Nullable
        String unlessScope,

        @Schema(description = "Whether the refs are left out of what Git clients are shown.") @Nullable
        Boolean hidden) {

    static List<Rule> parseAll(List<@Nullable RuleInput> given) {
        if (given.size() > Rule.MAX_IN_A_REPOSITORY) {
            throw ErrorCode.TOO_LARGE.because(
                    "A repository has at most " + Rule.MAX_IN_A_REPOSITORY + " rules. Cover several refs with a *.");
        }
        List<Rule> rules = new ArrayList<>();
        for (int i = 0; i < given.size(); i++) {
            String field = "body[" + i + "]";
            rules.add(Input.required(field, given.get(i)).parse(field));
        }
        return rules;
    }

    private Rule parse(String field) {
        boolean hides = Boolean.TRUE.equals(hidden);
        Rule rule = Rule.parse(field, pattern, deny == null ? List.<String>of() : deny, unlessScope, hides);
        if (deny == null && !hides) {
            throw Input.invalid(field + ".deny", "is required in a rule that hides nothing");
        }
        return rule;
    }
}
