/** The REST API of the settings that an operator changes for the whole installation while it runs. */
@NullMarked
package dev.holdfast.feature.settings;

import org.jspecify.annotations.NullMarked;
