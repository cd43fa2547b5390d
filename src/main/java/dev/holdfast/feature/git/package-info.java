/** Clone, fetch and push. {@link dev.holdfast.feature.git.GitService} is the entrance, and only {@code http} knows a transport. */
@NullMarked
package dev.holdfast.feature.git;

import org.jspecify.annotations.NullMarked;
