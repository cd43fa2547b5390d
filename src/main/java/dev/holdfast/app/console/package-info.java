/** The operator's web console. Its pages lie in {@code src/main/resources/console}, and use the REST API like any other client. */
@NullMarked
package dev.holdfast.app.console;

import org.jspecify.annotations.NullMarked;
