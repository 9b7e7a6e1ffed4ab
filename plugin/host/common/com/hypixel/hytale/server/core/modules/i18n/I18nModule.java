package com.hypixel.hytale.server.core.modules.i18n;

/** A key that starts with {@code =} is its own text, and any other has none. */
public final class I18nModule {
    public static I18nModule get() {
        return new I18nModule();
    }

    public String getMessage(String language, String key) {
        return key.startsWith("=") ? key.substring(1) : null;
    }
}
