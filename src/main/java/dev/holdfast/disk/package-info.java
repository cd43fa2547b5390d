/**
 * This node's disk, the threads that work on it, and the file operations that survive a power loss. The subpackages build replicas from
 * these parts.
 */
@NullMarked
package dev.holdfast.disk;

import org.jspecify.annotations.NullMarked;
