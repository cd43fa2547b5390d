/** The program's entry point. It checks the settings, locks the data directory and starts any embedded stores, before Quarkus boots. */
@NullMarked
package dev.holdfast.app.startup;

import org.jspecify.annotations.NullMarked;
