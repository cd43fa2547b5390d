/**
 * Finds damaged replicas before a request does, by crawling their stamps and by verifying them in full. When no good copy is left, an
 * operator can list the losses here, and accept one copy as the truth.
 */
@NullMarked
package dev.holdfast.feature.recovery;

import org.jspecify.annotations.NullMarked;
