/** The push check: a service of the operator's that is asked before each change of branches or tags. */
@NullMarked
package dev.holdfast.feature.pushcheck;

import org.jspecify.annotations.NullMarked;
