/**
 * Reading a repository over REST: commits, files, directories, and what retains a commit. Each read goes to a replica that has applied the
 * latest generation.
 */
@NullMarked
package dev.holdfast.feature.history;

import org.jspecify.annotations.NullMarked;
