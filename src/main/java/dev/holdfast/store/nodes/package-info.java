/** The table of nodes and their heartbeats, and the checks that decide whether a starting node may join. */
@NullMarked
package dev.holdfast.store.nodes;

import org.jspecify.annotations.NullMarked;
