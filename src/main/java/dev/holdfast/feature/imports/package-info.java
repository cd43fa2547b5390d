/**
 * Imports of repositories from other servers, by Git's smart HTTP protocol. {@link ImportJob} describes the steps, and what a crash
 * leaves.
 */
@NullMarked
package dev.holdfast.feature.imports;

import org.jspecify.annotations.NullMarked;
