/**
 * The TLS by which nodes prove to each other that they belong to one cluster. Its key is derived from the cluster secret, and a
 * connection to the API port is upgraded to it.
 */
@NullMarked
package dev.holdfast.peer.tls;

import org.jspecify.annotations.NullMarked;
