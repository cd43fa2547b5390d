package dev.holdfast.platform.access;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The scope that a token needs to call a resource method. Every resource method has this annotation: without it, nobody can call the
 * method. The method must itself hide the repositories that the {@link Caller} cannot see.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Needs {
    Scope value();

    /** Whether only an unlimited admin may call the method, because it concerns the whole installation. */
    boolean unlimited() default false;
}
