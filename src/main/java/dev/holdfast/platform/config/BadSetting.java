package dev.holdfast.platform.config;

/** A setting that stops the start. The message names the setting and the remedy, and never holds its value. */
public final class BadSetting extends RuntimeException {
    public BadSetting(String name, String remedy) {
        super(name + " " + remedy);
    }
}
