/** Reading what a repository holds over REST. Each read goes to a replica that has applied the newest generation. */
@NullMarked
package dev.holdfast.feature.history;

import org.jspecify.annotations.NullMarked;
