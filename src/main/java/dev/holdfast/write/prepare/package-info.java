/** The Prepare step, and the copying of objects that comes before it. Its aim is that a majority of the replicas holds every object that a write needs. */
@NullMarked
package dev.holdfast.write.prepare;

import org.jspecify.annotations.NullMarked;
