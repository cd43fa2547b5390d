package dev.holdfast.platform.access;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The scope that a resource method needs. The method must itself hide the repositories that the {@link Caller} cannot
 * see. A method without this annotation needs an admin token that is not limited to some repositories.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Needs {
    Scope value();
}
