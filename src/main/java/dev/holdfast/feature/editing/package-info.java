/** What a client describes when it asks for a commit: the changes to files, the message and the people. It turns them into Git objects. */
@NullMarked
package dev.holdfast.feature.editing;

import org.jspecify.annotations.NullMarked;
