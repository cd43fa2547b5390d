package dev.holdfast.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Marks a test that by its nature cannot run on the {@link Production} setup. It is reported as skipped there, with the reason. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NotInProduction.Condition.class)
public @interface NotInProduction {
    /** The reason. */
    String value();

    /** Skips what has the annotation. */
    final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return AnnotationSupport.findAnnotation(context.getElement(), NotInProduction.class)
                    .filter(mark -> Production.ENABLED)
                    .map(mark -> ConditionEvaluationResult.disabled(mark.value()))
                    .orElse(ConditionEvaluationResult.enabled("It runs on this setup"));
        }
    }
}
