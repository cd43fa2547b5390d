/** Building a fork's directory from its parent's replica on the same disk. {@link dev.holdfast.disk.fork.ForkBuilder} has the steps. */
@NullMarked
package dev.holdfast.disk.fork;

import org.jspecify.annotations.NullMarked;
