/**
 * A replica's refs on disk, in reftables or in Git's files format. {@link dev.holdfast.disk.refs.RefStore} is the entrance, and notices
 * when the refs are damaged.
 */
@NullMarked
package dev.holdfast.disk.refs;

import org.jspecify.annotations.NullMarked;
