/** Rules about who may change which ref. A new rule is one more bean that implements {@link dev.holdfast.write.policy.WritePolicy}. */
@NullMarked
package dev.holdfast.write.policy;

import org.jspecify.annotations.NullMarked;
