/** What fetches and pushes share: packets, keep-alives and the list of refs. Also the types that a transport hands to the service. */
@NullMarked
package dev.holdfast.feature.git.protocol;

import org.jspecify.annotations.NullMarked;
