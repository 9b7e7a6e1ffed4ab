package com.hypixel.hytale.common.util.java;

import standin.Build;

public class ManifestUtil {
    public static String getImplementationVersion() {
        return Build.VERSION;
    }
}
