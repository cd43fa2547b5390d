/** The routes that read and replace a repository's rules, and the policy that enforces them on every change of a ref. */
@NullMarked
package dev.holdfast.feature.rules;

import org.jspecify.annotations.NullMarked;
