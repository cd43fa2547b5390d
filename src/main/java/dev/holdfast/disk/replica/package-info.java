/**
 * The way to any node's disk: the {@link dev.holdfast.storage.Storage} interface, local or over HTTP, always behind that
 * node's guard. Beneath it, replicas on this node's disk, read and written with JGit on bounded worker pools.
 */
@NullMarked
package dev.holdfast.disk.replica;

import org.jspecify.annotations.NullMarked;
