/** The Commit step. It decides which changes of a batch are made, and stores them in PostgreSQL in one transaction. */
@NullMarked
package dev.holdfast.write.commit;

import org.jspecify.annotations.NullMarked;
