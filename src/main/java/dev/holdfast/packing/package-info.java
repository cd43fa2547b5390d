/**
 * Writes what is reachable in several packs into one, with its index and bitmaps: see {@link
 * dev.holdfast.packing.Rewrite}. It knows Git's file formats, and nothing of replicas.
 */
@NullMarked
package dev.holdfast.packing;

import org.jspecify.annotations.NullMarked;
